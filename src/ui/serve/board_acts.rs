//! The routes through which the page acts. None takes a shell line or a sandbox.

use axum::Json;
use axum::body::Bytes;
use axum::extract::Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::board_server::SharedBoard;
use super::refusal::Answer;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::grill::Key;
use crate::features::board::{self, BoardAction};
use crate::features::plan;

#[derive(Serialize)]
pub struct Acted {
    message: String,
}

pub async fn on_spec(board_server: SharedBoard, Path(id): Path<String>, body: Bytes) -> Answer<Acted> {
    let action = read(&body, "answer, dispatch, run, tell, cancel, approve, accept or reject")?;
    require_no_shell_line(&action, &id)?;
    let message = board_server.work(move |factory| board::perform(factory, &id, action, &|_, _| {})).await?;
    Ok(Json(Acted { message }))
}

pub async fn on_plan(board_server: SharedBoard, body: Bytes) -> Answer<plan::Status> {
    let action = read(&body, "begin, answer or resume")?;
    Ok(Json(board_server.work(move |factory| board::perform_on_plan(factory, action, &|_, _| {})).await?))
}

pub async fn discard_plan(board_server: SharedBoard, Path(id): Path<String>) -> Answer<Acted> {
    let message = board_server.work(move |factory| board::discard_plan(factory, &id)).await?;
    Ok(Json(Acted { message }))
}

fn read<T: DeserializeOwned>(body: &[u8], acts: &str) -> Result<T> {
    serde_json::from_slice(body).map_err(|cause| {
        Error::usage(Code::ApiBadRequest, format!("this is not an act: {cause}")).hint(format!("send `act`: {acts}"))
    })
}

/// The grill's answer for `check` would be run, so the token alone must not be enough to give one.
fn require_no_shell_line(action: &BoardAction, id: &str) -> Result<()> {
    if let BoardAction::Answer { key, .. } = action
        && Key::parse(key)? == Key::Check
    {
        return Err(Error::refused(Code::NotAnAnswer, "a check is a shell line, and the page gives none")
            .hint(format!("in a terminal, run `loop-factory grill {}`", text::shell_word(id))));
    }
    Ok(())
}
