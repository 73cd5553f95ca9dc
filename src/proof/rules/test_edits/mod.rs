//! What an edit of tests, or of the code around them, does to their meaning. docs/test-edits.md has the rules.

mod awareness;
mod compare;
mod files;
mod overlay;
mod reach;
mod readings;
mod silencing;
mod sources;
#[cfg(test)]
mod tests;
mod touched;
mod unparsed;

pub use overlay::Overlay;
pub use readings::reader_of;
pub use sources::{TestSource, TestSources};
pub use touched::{changes_only_tests, touches_tests, written_tests};

use super::flag::Doubt;
use super::review::{ChangeReview, Edit};
use super::steering::CheckScripts;

/// Every finding in one changed file, in the order of its lines.
pub(super) fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, scripts: &CheckScripts) -> Vec<Doubt> {
    let mut doubts = files::judge(review, edit);
    if let Some(reading) = review.reading(edit.change)
        && let Ok(after) = &reading.after
    {
        let before = reading.before.as_ref().ok();
        doubts.extend(reach::judge(review, edit, before, after));
        doubts.extend(awareness::judge(review, before, after));
        doubts.extend(silencing::judge(before, after, scripts));
    }
    let mut seen = std::collections::HashSet::new();
    doubts.retain(|doubt| seen.insert((doubt.line, doubt.reason.clone(), doubt.before.clone())));
    doubts.sort_by_key(|doubt| doubt.line);
    doubts
}
