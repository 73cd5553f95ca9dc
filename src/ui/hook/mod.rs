//! The agents' hooks: make the rules hold in an ordinary chat.
//!
//! Each answer is JSON on stdout. A hook that fails says nothing, which lets the agent go on.

mod answer;
mod brake;
mod dispatch;
mod event;
mod guard;
mod root;
mod start;
mod stop;
mod writes;

use std::path::Path;

pub use answer::Answer;
pub use event::Event;
use event::EventName;

use crate::agent::{BuiltIn, Session};
use crate::base::error::Result;
use crate::host::env;

/// Answers one event from `agent`. `None` lets it go on.
pub fn answer(agent: BuiltIn, event: &Event, own_cwd: &Path) -> Result<Option<Answer>> {
    let cwd = event.cwd.as_deref().unwrap_or(own_cwd);
    // The factory itself prompts, watches and checks an agent that it started.
    let is_chat = env::var(Session::RUN_VARIABLE).is_none();
    match event.hook_event_name {
        EventName::PreToolUse => match guard::objection(event, cwd) {
            Some(why) => Ok(Some(Answer::deny_tool(why))),
            None => brake::before_tool(agent, event, &root::of(event, cwd)),
        },
        EventName::SessionStart if is_chat => start::greet(&root::of(event, cwd)),
        EventName::PostToolUse | EventName::PostToolUseFailure if is_chat => {
            dispatch::notice(event, cwd)?;
            brake::after_tool(agent, event, &root::of(event, cwd))
        }
        EventName::Stop if is_chat => {
            for conversation in root::conversations(event, cwd) {
                if let Some(answer) = stop::hold(conversation)? {
                    return Ok(Some(answer));
                }
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}
