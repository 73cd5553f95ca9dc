//! What a person can do from a board. Each goes through the same use case as its command.

use serde::Deserialize;

use super::detail::SpecDetail;
use super::launch::{self, Beginning};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::grill::Key;
use crate::factory::lifecycle::Act;
use crate::factory::{Factory, Request, Shown, grill};
use crate::run;
use crate::run::status::history::History;
use crate::run::{AcceptOptions, Hearing, Observer};

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "act", rename_all = "lowercase", deny_unknown_fields)]
pub enum BoardAction {
    Answer {
        key: String,
        text: String,
    },
    Dispatch {},
    Accept {
        seen: String,
        reason: Option<String>,
    },
    Reject {
        reason: Option<String>,
    },
    Run {
        #[serde(default)]
        how: Beginning,
    },
    Tell {
        text: String,
    },
    Cancel {},
    Approve {
        seen: String,
    },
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
        BoardAction::Run { how } => launch::start_run(factory, id, how),
        BoardAction::Tell { text } => tell(factory, id, &text),
        BoardAction::Cancel {} => cancel(factory, id),
        BoardAction::Approve { seen } => approve(factory, id, &seen, observe),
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

fn tell(factory: &Factory, id: &str, message: &str) -> Result<String> {
    let told = run::tell(factory, id, message)?;
    Ok(format!("told {id}: {}", told.when_heard()))
}

fn cancel(factory: &Factory, id: &str) -> Result<String> {
    let history = History::load(&factory.project)?;
    history.cancel(history.find(Some(id))?)?;
    Ok(format!("cancelled {id}: its work stays on its branch"))
}

/// What the person has seen of a spec. It fails if the spec or its change is no longer that.
fn still_shown(factory: &Factory, id: &str, seen: &str) -> Result<Shown> {
    let detail = SpecDetail::of(factory, id)?;
    if detail.seen != seen {
        return Err(
            Error::refused(Code::Changed, format!("{id} has changed since it was shown")).hint("look at it again")
        );
    }
    Ok(detail.shown)
}

fn approve(factory: &Factory, id: &str, seen: &str, observe: Observer<'_>) -> Result<String> {
    let shown = still_shown(factory, id, seen)?;
    let approved = run::approve(factory, id, Some(&shown), Hearing { isolation: Default::default(), observe })?;
    Ok(format!(
        "approved the tests of {id}, in {}: run it to have its code written",
        text::count(approved.tests.len(), "file")
    ))
}

fn accept(factory: &Factory, id: &str, seen: &str, reason: Option<String>, observe: Observer<'_>) -> Result<String> {
    let request = &Request { shown: Some(still_shown(factory, id, seen)?), ..request_with(reason) };
    let options = AcceptOptions { request, through: false, isolation: Default::default() };
    let accepted = run::accept(factory, id, &options, observe, &mut |_| {})?;
    match &accepted.last.commit {
        Some(commit) => Ok(format!("accepted {id}, as commit {commit:.10} on {}", accepted.last.branch_name())),
        None => Ok(format!("accepted {id}: commit the change with factory/")),
    }
}
