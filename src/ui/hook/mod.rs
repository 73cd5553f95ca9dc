//! The agents' hooks: make the rules hold in an ordinary chat.
//!
//! Each answer is JSON on stdout. A hook that fails says nothing, which lets the agent go on.

mod answer;
mod brake;
mod dispatch;
mod event;
mod guard;
mod start;
mod stop;
mod writes;

use std::path::Path;

use answer::{context, denial};
use dispatch::notice_dispatch;
pub use event::{Event, Host};
use serde_json::Value;
use start::greet;

use crate::agent::Session;
use crate::base::error::Result;
use crate::host::env;

pub fn answer(host: Host, event: &Event, own_cwd: &Path) -> Result<Option<Value>> {
    let cwd = event.cwd.as_deref().unwrap_or(own_cwd);
    // The factory itself prompts, watches and checks an agent that it started.
    let is_chat = env::var(Session::RUN_VARIABLE).is_none();
    match event.hook_event_name.as_str() {
        "PreToolUse" => guard::objection(event, cwd)
            .map_or_else(|| brake::before_tool(host, event, cwd), |why| Ok(Some(denial(&why)))),
        "SessionStart" if is_chat => greet(cwd).map(|lines| lines.map(|lines| context(event, &lines))),
        "PostToolUse" | "PostToolUseFailure" if is_chat => {
            notice_dispatch(event, cwd).and_then(|()| brake::after_tool(host, event, cwd))
        }
        "Stop" if is_chat => event.conversation(cwd).map_or(Ok(None), stop::hold),
        _ => Ok(None),
    }
}
