//! After a tool: notes the specs that the chat took with `dispatch`.

use std::path::Path;

use super::event::Event;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::host::fs;
use crate::store::queue::Queue;
use crate::store::record::Trace;

/// `dispatch` cannot always note its own conversation: Codex's sandbox keeps it out of the git directory,
/// and an MCP server is not told which one it serves.
pub fn notice_dispatch(event: &Event, cwd: &Path) -> Result<()> {
    let command = event.tool_input["command"].as_str().unwrap_or_default();
    let runs_dispatch = command.contains("loop-factory") && command.contains("dispatch");
    if !runs_dispatch && !event.tool_name.ends_with("dispatch") {
        return Ok(());
    }
    let Some(mut conversation) = event.conversation(cwd) else { return Ok(()) };
    let commands = crate::base::shell::commands(command);
    let moved_to = commands.iter().filter_map(|command| {
        if command.program() == "cd" { command.operands().pop() } else { command.value_of("-C") }
    });
    let project = Project::find(&fs::canonical(&moved_to.fold(cwd.to_owned(), |folder, step| folder.join(step)))?)?;
    let response = event.tool_response.to_string();
    for entry in Queue::load(&project).open().iter().filter(|entry| entry.state.is_under_way()) {
        let trace = Trace::read(&project, &entry.spec.id)?;
        let is_its = trace.last_dispatch().is_some_and(|dispatch| match &dispatch.conversation {
            Some(whose) => *whose == conversation.id,
            None => dispatch.manifest.as_ref().is_some_and(|manifest| response.contains(manifest.as_str())),
        });
        if is_its && conversation.taken.iter().all(|taken| taken.id != entry.spec.id.as_str()) {
            conversation.take(&project, &entry.spec.id);
        }
    }
    conversation.save()
}
