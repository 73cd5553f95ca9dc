//! Gives a new spec those of a sibling's grill answers that hold for it too.

use super::grill;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::spec::{Spec, Topic, edit};
use crate::store::queue::Entry;

/// Copies the answers that carry over, and marks the spec grilled: whoever names a sibling says that they hold.
pub fn copy_answers(sibling: &Entry, text: &mut Text) -> Result<()> {
    let Spec { id, gate, .. } = &sibling.require_valid()?.spec;
    if !gate.is_passed() {
        return Err(Error::refused(Code::Grilled, format!("{id} is not grilled, so it has no answers to reuse"))
            .hint(format!("run `{}`", id.command("grill"))));
    }
    edit::clear_section(text, edit::Section::GrillGate);
    for decision in gate.settled().filter(|decision| carries_over(decision)) {
        edit::add_decision(text, decision);
    }
    edit::set_text(text, "grill", "completed");
    Ok(())
}

/// A spec's smallest acceptable version, and what an agent asked of it, are about that spec's own work.
fn carries_over(decision: &str) -> bool {
    !matches!(Topic::of(decision), Some((Topic::SmallestAcceptable, _))) && !grill::was_asked_by_an_agent(decision)
}
