//! At stop: sends a conversation back to a spec that it took and has not got green.

use serde_json::json;

use super::answer::Answer;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::engine::Actor;
use crate::factory::lifecycle::Caller;
use crate::factory::{Factory, prompt};
use crate::store::conversation::{Conversation, ConversationId, Taken};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::Trace;

const MAX_REMINDERS: u32 = 3;

/// How a spec stands when the conversation that took it wants to stop.
enum StopStatus {
    /// It was accepted or withdrawn, or is another's by now.
    NoLongerItsOwn,
    Green,
    Unfinished {
        why: String,
        reports: Vec<String>,
    },
}

/// Holds the conversation to the first of its specs that is unfinished, a few times at most.
pub fn hold(mut conversation: Conversation) -> Result<Option<Answer>> {
    if conversation.taken.is_empty() || conversation.is_halted {
        return Ok(None);
    }
    let mut answer = None;
    let mut still_taken = Vec::new();
    for mut taken in std::mem::take(&mut conversation.taken) {
        if answer.is_none() && taken.reminders <= MAX_REMINDERS {
            match status_of(&taken, &conversation.id)? {
                StopStatus::NoLongerItsOwn => continue,
                StopStatus::Green => taken.reminders = 0,
                StopStatus::Unfinished { why, reports } => {
                    taken.reminders += 1;
                    answer = Some(reminder(&taken, &why, &reports)?);
                }
            }
        }
        still_taken.push(taken);
    }
    conversation.taken = still_taken;
    // Unless the count is saved, there is no bound, so the agent is not held.
    conversation.save()?;
    Ok(answer)
}

fn reminder(Taken { id, reminders, .. }: &Taken, why: &str, reports: &[String]) -> Result<Answer> {
    if *reminders > MAX_REMINDERS {
        return Ok(Answer::tell_person(format!("loop-factory: the agent stopped, but {id} is not done: {why}")));
    }
    let values = json!({"id": id, "why": why, "reports": reports, "number": reminders, "most": MAX_REMINDERS});
    let template = "prompts/hook-stop.md";
    Ok(Answer::block_stop(prompt::render(template, ADAPTERS.text(template), &values)?))
}

fn status_of(taken: &Taken, conversation: &ConversationId) -> Result<StopStatus> {
    let factory = Factory::open(taken.root.as_ref(), Caller { actor: Actor::AiAgent, inside_a_run: false })?;
    let Some(entry) = find_under_way(&factory.project, &taken.id) else { return Ok(StopStatus::NoLongerItsOwn) };
    let trace = Trace::read(&factory.project, &entry.spec.id)?;
    if !is_still_with(&trace, conversation) {
        return Ok(StopStatus::NoLongerItsOwn);
    }
    let intent = entry.spec.intent();
    if let Some(dispatched) = trace.intent()
        && let Some(parts) = dispatched.changed_parts(&intent)
    {
        return Ok(StopStatus::Unfinished {
            why: format!("its intent was changed ({parts}). Undo that."),
            reports: Vec::new(),
        });
    }
    let receipts = match factory.current_receipts(&entry.spec, &trace)? {
        Some(receipts) => receipts,
        None => factory.verify(&entry, &mut |_| {})?.receipts,
    };
    let reports: Vec<String> =
        receipts.iter().filter(|receipt| !receipt.passed()).map(|receipt| receipt.report(40)).collect();
    if reports.is_empty() {
        return Ok(StopStatus::Green);
    }
    Ok(StopStatus::Unfinished { why: "its checks are red.".into(), reports })
}

/// Whether the spec is dispatched, and neither a run nor another conversation has taken it since.
fn is_still_with(trace: &Trace, conversation: &ConversationId) -> bool {
    let Some(dispatch) = trace.last_dispatch() else { return false };
    trace.last_run().is_none() && dispatch.conversation.as_ref().is_none_or(|whose| whose == conversation)
}

/// Finds a spec that is under way. It tries the usual file name first, so that a stop need not read the queue.
fn find_under_way(project: &Project, id: &str) -> Option<Entry> {
    let by_name = [State::Active, State::Review]
        .into_iter()
        .find_map(|state| Entry::read(project, state.path_of(&format!("{id}.md")), state));
    let entry = match by_name {
        Some(entry) if entry.spec.id.as_str() == id => entry,
        _ => Queue::load(project).open_entry(id)?.clone(),
    };
    entry.state.is_under_way().then_some(entry)
}
