//! After a tool: notes the specs that the chat took with `dispatch`.
//!
//! `dispatch` cannot always note its own conversation: Codex's sandbox keeps it out of the git directory,
//! and an MCP server is not told which one it serves.

use std::path::{Path, PathBuf};

use super::event::Event;
use super::root;
use crate::base::error::Result;
use crate::base::shell;
use crate::host::fs;
use crate::store::conversation::ConversationId;
use crate::store::queue::Queue;
use crate::store::record::Trace;

pub fn notice(event: &Event, cwd: &Path) -> Result<()> {
    let script = event.tool_input["command"].as_str().unwrap_or_default();
    let runs_dispatch = script.contains("loop-factory") && script.contains("dispatch");
    if !runs_dispatch && !event.tool_name.ends_with("dispatch") {
        return Ok(());
    }
    // The chat's folder may be the one from before the script's `cd`, or the one after it.
    let folder = fs::canonical(&working_folder(script, cwd)).or_else(|_| fs::canonical(cwd))?;
    let project = root::project_above(&folder)?;
    let Some(mut conversation) = event.conversation(&root::of(event, cwd)) else { return Ok(()) };
    let response = event.tool_response.to_string();
    for entry in Queue::load(&project).open().iter().filter(|entry| entry.state.is_under_way()) {
        let id = &entry.spec.id;
        let trace = Trace::read(&project, id)?;
        let is_noted = conversation.taken.iter().any(|taken| taken.id == id.as_str());
        if !is_noted && was_dispatched_by(&trace, &conversation.id, &response) {
            conversation.take(&project, id);
        }
    }
    conversation.save()
}

/// The folder that a script reaches through each `cd` and `-C`.
fn working_folder(script: &str, cwd: &Path) -> PathBuf {
    let mut folder = cwd.to_owned();
    for command in shell::commands(script) {
        let step = if command.program() == "cd" { command.operands().pop() } else { command.value_of("-C") };
        if let Some(step) = step {
            folder.push(step);
        }
    }
    folder
}

/// Whether a spec's last dispatch names this conversation or, naming none, is the one in the tool's response.
fn was_dispatched_by(trace: &Trace, conversation: &ConversationId, response: &str) -> bool {
    let Some(dispatch) = trace.last_dispatch() else { return false };
    match &dispatch.conversation {
        Some(whose) => whose == conversation,
        None => dispatch.manifest.as_ref().is_some_and(|manifest| response.contains(manifest.as_str())),
    }
}
