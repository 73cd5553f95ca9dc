//! Gives a new spec those of a sibling's grill answers that hold for it too.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::spec::{Spec, Topic, edit};
use crate::store::queue::Entry;

/// The topics that are about a whole piece of work. The others are about one spec: what is out of its scope is often
/// just what its sibling is for.
const SHARED_TOPICS: [Topic; 2] = [Topic::Owner, Topic::Problem];
/// How the answer to an agent's question opens. It is about that agent's work.
const ASKED_BY_AN_AGENT: &str = "Asked: ";

/// Copies the answers that carry over into a spec whose topics are all open. If any is held back, the rest stay open.
pub fn copy_answers(sibling: &Entry, text: &mut Text) -> Result<()> {
    let Spec { id, gate, .. } = &sibling.require_valid()?.spec;
    if !gate.is_passed() {
        return Err(Error::refused(Code::Grilled, format!("{id} is not grilled, so it has no answers to reuse"))
            .hint(format!("run `{}`", id.command("grill"))));
    }
    let is_held_back = |topic: &Topic| !SHARED_TOPICS.contains(topic) && gate.answer(*topic).is_some();
    if !Topic::ALL.iter().any(is_held_back) {
        edit::clear_section(text, edit::Section::GrillGate);
        edit::set_text(text, "grill", "completed");
    }
    for topic in SHARED_TOPICS {
        if let Some(answer) = gate.answer(topic) {
            edit::set_answer(text, topic, answer);
        }
    }
    for decision in gate.settled() {
        if Topic::of(decision).is_none() && !decision.starts_with(ASKED_BY_AN_AGENT) {
            edit::add_decision(text, decision);
        }
    }
    Ok(())
}
