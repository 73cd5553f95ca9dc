//! The breaker in a chat: a loop gets a warning, and a halt if it goes on.

use std::path::Path;

use serde_json::json;

use super::answer::Answer;
use super::event::Event;
use crate::agent::{BuiltIn, Transcript};
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::breaker::{Caller, Conversations, History, Knowledge, Mode, Request, Step, Tuning};
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::prompt;
use crate::host::clock;
use crate::store::conversation::Conversation;

/// Shows the breaker a finished call, and tells the model if it is in a loop.
pub fn after_tool(agent: BuiltIn, event: &Event, cwd: &Path) -> Result<Option<Answer>> {
    if event.is_interrupt {
        return Ok(None);
    }
    let Some(mut conversation) = event.conversation(cwd) else { return Ok(None) };
    let Some(tuning) = tuning_for(&conversation, cwd)? else { return Ok(None) };
    if tuning.conversations != Conversations::All && conversation.taken.is_empty() {
        return Ok(None);
    }
    let request = Request {
        run_id: conversation.id.run_name(),
        step: step_of(event),
        knowledge: Knowledge::Results,
        limits: tuning.limits(),
    };
    let mode = if tuning.mode == Mode::Watch { Mode::Watch } else { Mode::WarnFirst };
    let decision = History::open(cwd, tuning.keep_days)?.check_one(&request, mode)?;
    if mode == Mode::Watch {
        return Ok(None);
    }
    let Some(reason) = decision.reason else { return Ok(None) };
    if decision.halt {
        conversation.is_halted = true;
        conversation.save()?;
    }
    let words = loop_message(&reason, &conversation)?;
    let answer = Answer::tell_model(event.hook_event_name, words.clone());
    if decision.halt && agent.facts().hooks_can_halt {
        return Ok(Some(answer.and_halt(words)));
    }
    Ok(Some(answer))
}

/// Refuses a call of a halted conversation. An agent that cannot be halted is refused only the calls of its loop.
///
/// Claude Code ignores a halt after a failed tool, and Codex after any, so the next call is where it takes hold.
pub fn before_tool(agent: BuiltIn, event: &Event, cwd: &Path) -> Result<Option<Answer>> {
    let Some(mut conversation) = event.conversation(cwd) else { return Ok(None) };
    if !conversation.is_halted {
        return Ok(None);
    }
    let Some(tuning) = tuning_for(&conversation, cwd)? else { return Ok(None) };
    if tuning.mode != Mode::Halt {
        return Ok(None);
    }
    let Some(halt) = History::open(cwd, tuning.keep_days)?.halt_of(Caller::LOCAL, &conversation.id.run_name())? else {
        conversation.is_halted = false;
        conversation.save()?;
        return Ok(None);
    };
    let words = loop_message(&halt.summary(), &conversation)?;
    if agent.facts().hooks_can_halt {
        Ok(Some(Answer::deny_tool(words.clone()).and_halt(words)))
    } else if halt.calls.contains(&step_of(event).call()) {
        Ok(Some(Answer::deny_tool(words)))
    } else {
        Ok(None)
    }
}

fn step_of(event: &Event) -> Step {
    Step {
        tool: event.tool_name.clone(),
        args: event.tool_input.clone(),
        error: Step::words_of(&event.error),
        result: Step::words_of(&event.tool_response),
        agent: event.agent_id.clone(),
        message: message_of(event),
        tree: None,
        at_ms: Some(clock::now_ms()),
    }
}

/// A hook is not told which message asked for a call. Only failures are worth the reading of the transcript.
fn message_of(event: &Event) -> Option<String> {
    Step::words_of(&event.error)?;
    Transcript::message_with_call(event.transcript_path.as_deref()?, event.tool_use_id.as_deref()?)
}

/// The breaker's settings in the factory that the conversation works in. `None` outside any factory.
fn tuning_for(conversation: &Conversation, cwd: &Path) -> Result<Option<Tuning>> {
    let folder = conversation.taken.last().map_or(cwd, |taken| taken.root.as_ref());
    let Ok(project) = Project::find(folder) else { return Ok(None) };
    Ok(Some(Settings::load(&project)?.breaker))
}

fn loop_message(reason: &str, conversation: &Conversation) -> Result<String> {
    let template = "prompts/hook-loop.md";
    let values = json!({"reason": reason, "halted": conversation.is_halted, "run": conversation.id.run_name()});
    Ok(prompt::render(template, ADAPTERS.text(template), &values)?)
}
