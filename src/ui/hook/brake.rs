//! The breaker in a chat: a loop gets a warning, and a halt if it goes on.

use std::path::Path;

use serde_json::{Value, json};

use super::answer::{context, denial};
use super::event::{Event, Host};
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::breaker::{Caller, Conversations, History, Knowledge, Mode, Request, Step, Tuning};
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::prompt;
use crate::host::clock;
use crate::store::conversation::Conversation;

impl Event {
    fn step(&self) -> Step {
        let (tool, args, agent) = (self.tool_name.clone(), self.tool_input.clone(), self.agent_id.clone());
        let (error, result) = (Step::words_of(&self.error), Step::words_of(&self.tool_response));
        Step { tool, args, error, result, agent, tree: None, at_ms: Some(clock::now_ms()) }
    }
}

/// Those of the factory that the conversation works in.
fn settings(conversation: &Conversation, cwd: &Path) -> Result<Option<Tuning>> {
    let project = Project::find(conversation.taken.last().map_or(cwd, |taken| taken.root.as_ref())).ok();
    Ok(project.map(|project| Settings::load(&project)).transpose()?.map(|settings| settings.breaker))
}

fn words(reason: &str, conversation: &Conversation) -> Result<String> {
    let template = "prompts/hook-loop.md";
    let values = json!({"reason": reason, "halted": conversation.is_halted, "run": conversation.id.run_name()});
    Ok(prompt::render(template, ADAPTERS.text(template), &values)?)
}

pub fn after_tool(host: Host, event: &Event, cwd: &Path) -> Result<Option<Value>> {
    let Some(mut conversation) = event.conversation(cwd).filter(|_| !event.is_interrupt) else { return Ok(None) };
    let is_watched = |settings: &Tuning| settings.conversations == Conversations::All || !conversation.taken.is_empty();
    let Some(settings) = settings(&conversation, cwd)?.filter(is_watched) else { return Ok(None) };
    let request = Request {
        run_id: conversation.id.run_name(),
        step: event.step(),
        knowledge: Knowledge::Results,
        limits: settings.limits(),
    };
    let mode = if settings.mode == Mode::Watch { Mode::Watch } else { Mode::WarnFirst };
    let ruling = History::open(cwd, settings.keep_days)?.check_one(&request, mode)?;
    let Some(reason) = ruling.reason.filter(|_| mode != Mode::Watch) else { return Ok(None) };
    if ruling.halt {
        conversation.is_halted = true;
        conversation.save()?;
    }
    let words = words(&reason, &conversation)?;
    Ok(Some(halting(context(event, &words), &words, host == Host::Claude && ruling.halt)))
}

/// Claude Code ignores a halt after a failed tool, and Codex after any, so the next call is where it takes hold.
pub fn before_tool(host: Host, event: &Event, cwd: &Path) -> Result<Option<Value>> {
    let Some(mut conversation) = event.conversation(cwd).filter(|conversation| conversation.is_halted) else {
        return Ok(None);
    };
    let Some(settings) = settings(&conversation, cwd)?.filter(|settings| settings.mode == Mode::Halt) else {
        return Ok(None);
    };
    let Some(halt) = History::open(cwd, settings.keep_days)?.halt_of(Caller::LOCAL, &conversation.id.run_name())?
    else {
        conversation.is_halted = false;
        return conversation.save().map(|()| None);
    };
    let words = words(&halt.summary(), &conversation)?;
    let is_refused = host == Host::Claude || halt.calls.contains(&event.step().call());
    Ok(is_refused.then(|| halting(denial(&words), &words, host == Host::Claude)))
}

fn halting(mut answer: Value, words: &str, halts: bool) -> Value {
    if halts {
        (answer["continue"], answer["stopReason"]) = (false.into(), words.into());
    }
    answer
}
