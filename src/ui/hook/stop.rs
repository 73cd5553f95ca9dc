//! At stop: sends a conversation back to a spec that it took and has not got green.

use serde_json::{Value, json};

use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::engine::Actor;
use crate::factory::lifecycle::Caller;
use crate::factory::{Factory, prompt};
use crate::proof::Receipt;
use crate::store::conversation::{Conversation, ConversationId, Taken};
use crate::store::queue::{Entry, State};
use crate::store::record::Trace;

const MAX_REMINDERS: u32 = 3;

enum StopStatus {
    /// Accepted, withdrawn, or another's by now.
    NoLongerItsOwn,
    Green,
    Unfinished {
        why: String,
        reports: Vec<String>,
    },
}

pub fn hold(mut conversation: Conversation) -> Result<Option<Value>> {
    if conversation.taken.is_empty() || conversation.is_halted {
        return Ok(None);
    }
    let (mut answer, mut still_taken) = (None, Vec::new());
    for mut taken in std::mem::take(&mut conversation.taken) {
        if answer.is_none() && taken.reminders <= MAX_REMINDERS {
            match standing(&taken, &conversation.id)? {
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
    conversation.save().map(|()| answer)
}

fn reminder(Taken { id, reminders, .. }: &Taken, why: &str, reports: &[String]) -> Result<Value> {
    if *reminders > MAX_REMINDERS {
        return Ok(json!({"systemMessage": format!("loop-factory: the agent stopped, but {id} is not done: {why}")}));
    }
    let values = json!({"id": id, "why": why, "reports": reports, "number": reminders, "most": MAX_REMINDERS});
    let template = "prompts/hook-stop.md";
    Ok(json!({"decision": "block", "reason": prompt::render(template, ADAPTERS.text(template), &values)?}))
}

fn standing(taken: &Taken, conversation: &ConversationId) -> Result<StopStatus> {
    let factory = Factory::open(taken.root.as_ref(), Caller { actor: Actor::AiAgent, inside_a_run: false })?;
    let Some((entry, trace)) = find(&factory, &taken.id)? else { return Ok(StopStatus::NoLongerItsOwn) };
    let dispatch = trace.last_dispatch().filter(|_| trace.last_run().is_none());
    if dispatch.is_none_or(|dispatch| dispatch.conversation.as_ref().is_some_and(|whose| whose != conversation)) {
        return Ok(StopStatus::NoLongerItsOwn);
    }
    let intent = entry.spec.intent();
    if let Some(dispatched) = trace.intent().filter(|dispatched| dispatched.digest != intent.digest) {
        return Ok(StopStatus::Unfinished {
            why: format!("its intent was changed ({}). Undo that.", dispatched.changed_parts(&intent)),
            reports: Vec::new(),
        });
    }
    let receipts = match factory.standing_receipts(&entry.spec, &trace)? {
        Some(receipts) => receipts,
        None => factory.verify(&entry, &mut |_| {})?.receipts,
    };
    let reports: Vec<String> =
        receipts.iter().filter(|receipt| !receipt.passed()).map(|receipt| Receipt::report(receipt, 40)).collect();
    Ok(if reports.is_empty() {
        StopStatus::Green
    } else {
        StopStatus::Unfinished { why: "its checks are red.".into(), reports }
    })
}

/// By its usual file name first, so that a stop need not read the queue.
fn find(factory: &Factory, id: &str) -> Result<Option<(Entry, Trace)>> {
    let project = &factory.project;
    let by_name = [State::Active, State::Review]
        .into_iter()
        .find_map(|state| Entry::read(project, state.path_of(&format!("{id}.md")), state));
    let entry = by_name
        .filter(|entry| entry.spec.id.as_str() == id)
        .or_else(|| crate::store::queue::Queue::load(project).open_entry(id).cloned());
    let Some(entry) = entry.filter(|entry| entry.state.is_under_way()) else { return Ok(None) };
    let trace = Trace::read(project, &entry.spec.id)?;
    Ok(Some((entry, trace)))
}
