//! What a person can do from a board. Each goes through the same use case as its command.

use serde::Deserialize;

use super::detail::SpecDetail;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::grill::Key;
use crate::factory::lifecycle::Act;
use crate::factory::{Factory, Request, grill};
use crate::run;
use crate::run::{AcceptOptions, Observer};

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "act", rename_all = "lowercase", deny_unknown_fields)]
pub enum BoardAction {
    Answer { key: String, text: String },
    Dispatch {},
    Accept { seen: String, reason: Option<String> },
    Reject { reason: Option<String> },
}

/// Carries out an action on a spec, and says what came of it.
pub fn perform(factory: &Factory, id: &str, action: BoardAction, observe: Observer<'_>) -> Result<String> {
    match action {
        BoardAction::Answer { key, text } => answer(factory, id, &key, text),
        BoardAction::Dispatch {} => dispatch(factory, id),
        BoardAction::Accept { seen, reason } => accept(factory, id, &seen, reason, observe),
        BoardAction::Reject { reason } => {
            factory.act(Act::Reject, id, &request_with(reason))?;
            Ok(format!("sent {id} back"))
        }
    }
}

/// A request with this reason. One that was left blank counts as none.
fn request_with(reason: Option<String>) -> Request {
    Request { reason: reason.filter(|reason| !reason.trim().is_empty()), ..Request::default() }
}

fn answer(factory: &Factory, id: &str, key: &str, text: String) -> Result<String> {
    let entry = grill::answer(factory, id, &[(Key::parse(key)?, text)])?;
    let is_done = grill::Status::of(&factory.project, &entry)?.done;
    Ok(if is_done { format!("{id} has nothing left to settle") } else { "saved".into() })
}

fn dispatch(factory: &Factory, id: &str) -> Result<String> {
    let prompt = factory.dispatch_one(id)?.prompt_path;
    Ok(format!("dispatched {id}: give {prompt} to your agent"))
}

/// Accepts a spec, unless it or its change differs from what the person has seen.
fn accept(factory: &Factory, id: &str, seen: &str, reason: Option<String>, observe: Observer<'_>) -> Result<String> {
    let detail = SpecDetail::of(factory, id)?;
    if detail.seen != seen {
        return Err(
            Error::refused(Code::Changed, format!("{id} has changed since it was shown")).hint("look at it again")
        );
    }
    let request = &Request { shown: Some(detail.shown), ..request_with(reason) };
    let options = AcceptOptions { request, through: false, isolation: Default::default() };
    let accepted = run::accept(factory, id, &options, observe, &mut |_| {})?;
    match &accepted.last.commit {
        Some(commit) => Ok(format!("accepted {id}, as commit {commit:.10} on {}", accepted.last.branch_name())),
        None => Ok(format!("accepted {id}: commit the change with factory/")),
    }
}
