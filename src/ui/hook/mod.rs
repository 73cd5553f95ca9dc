//! The agents' hooks: make the rules hold in an ordinary chat.
//!
//! Each answer is JSON on stdout. A hook that fails says nothing, which lets the agent go on.

mod brake;
mod guard;
mod stop;
mod writes;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::Session;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::host::{env, fs};
use crate::store::conversation::{Conversation, ConversationId};
use crate::store::queue::{Queue, State};
use crate::store::record::Trace;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
}

/// What the agent sends on stdin.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: String,
    tool_input: Value,
    tool_response: Value,
    error: Value,
    is_interrupt: bool,
    /// Of a subagent.
    agent_id: Option<String>,
    agent_type: Option<String>,
}

impl Event {
    fn conversation(&self, cwd: &Path) -> Option<Conversation> {
        Conversation::load(cwd, ConversationId::of(self.session_id.as_deref()?)?)
    }
}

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

/// With no other key, since Codex runs the tool if it finds one that it does not know.
fn denial(why: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why}})
}

fn context(event: &Event, words: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": words}})
}

/// From file names alone, and only the first few, so that it costs the same for any queue.
fn greet(cwd: &Path) -> Result<Option<String>> {
    const COUNTED: usize = 100;
    let Ok(project) = Project::find(cwd) else { return Ok(None) };
    let [inbox, active, review] = State::OPEN.map(|state| {
        let stem = |name: String| Some(text::shorten(&text::one_line(name.strip_suffix(".md")?), 60));
        let mut names: Vec<String> =
            fs::unsorted_names_in(&project.path(&state.folder())).filter_map(stem).take(COUNTED + 1).collect();
        let count = if names.len() > COUNTED { format!("over {COUNTED}") } else { names.len().to_string() };
        names.sort();
        json!({"count": count, "names": &names[..names.len().min(5)]})
    });
    let template = "prompts/hook-start.md";
    Ok(Some(prompt::render(
        template,
        ADAPTERS.text(template),
        &json!({"inbox": inbox, "active": active, "review": review}),
    )?))
}

/// `dispatch` cannot always note its own conversation: Codex's sandbox keeps it out of the git directory,
/// and an MCP server is not told which one it serves.
fn notice_dispatch(event: &Event, cwd: &Path) -> Result<()> {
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
