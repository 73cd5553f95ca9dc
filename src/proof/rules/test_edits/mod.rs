//! What an edit of tests, or of the code around them, does to their meaning.

mod overlay;
mod patterns;
mod sources;
mod test_files;
#[cfg(test)]
mod tests;
mod weakening;

pub use overlay::Overlay;

use super::flag::{Doubt, FlagKind};
use super::review::{ChangeReview, Edit};
use super::steering::CheckScripts;

/// Every finding in one changed file.
pub(super) fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, _scripts: &CheckScripts) -> Vec<Doubt> {
    for code in sources::all() {
        if let Some(reason) = code.runs_before_tests(edit.path(), &edit.before, &edit.after, patterns::is_import) {
            return vec![Doubt::new(FlagKind::RunnerSettings, reason)];
        }
    }
    test_files::judge(review, edit).into_iter().collect()
}
