//! What a person can do from a board. Each goes through the same use case as its command.

use serde::Deserialize;

use super::SpecDetail;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::grill::Key;
use crate::factory::lifecycle::Act;
use crate::factory::{DispatchOrder, Factory, Mode, Request, grill};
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

/// Says what came of it.
pub fn perform(factory: &Factory, id: &str, action: BoardAction, observe: Observer<'_>) -> Result<String> {
    let request = |reason: Option<String>| Request {
        reason: reason.filter(|reason| !reason.trim().is_empty()),
        ..Request::default()
    };
    match action {
        BoardAction::Answer { key, text } => {
            let entry = grill::answer(factory, id, &[(Key::parse(&key)?, text)])?;
            let is_done = grill::Status::of(&factory.project, &entry)?.done;
            Ok(if is_done { format!("{id} has nothing left to settle") } else { "saved".into() })
        }
        BoardAction::Dispatch {} => {
            let order = DispatchOrder {
                names: vec![id.to_owned()],
                agent: None,
                limit: 1,
                mode: Mode::Stage,
                request: request(None),
                conversation: None,
            };
            let mut result = factory.dispatch(&order, &mut |_| {})?;
            result.refusals.pop().map_or(Ok(()), Err)?;
            let prompt = result.dispatched.pop().map(|dispatched| dispatched.prompt_path).unwrap_or_default();
            Ok(format!("dispatched {id}: give {prompt} to your agent"))
        }
        BoardAction::Accept { seen, reason } => {
            if SpecDetail::of(factory, id)?.seen != seen {
                return Err(Error::refused(Code::Changed, format!("{id} has changed since it was shown"))
                    .hint("look at it again"));
            }
            let how = AcceptOptions {
                request: &request(reason),
                through: false,
                commit: true,
                isolation: Default::default(),
            };
            Ok(match run::accept(factory, id, &how, observe, &mut |_| {})?.last.commit {
                Some(commit) => format!("accepted {id}, as commit {commit:.10}"),
                None => format!("accepted {id}: commit the change with factory/"),
            })
        }
        BoardAction::Reject { reason } => {
            factory.act(Act::Reject, id, &request(reason)).map(|_| format!("sent {id} back"))
        }
    }
}
