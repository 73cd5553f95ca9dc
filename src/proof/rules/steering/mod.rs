//! Changes to the files that steer the checks: their scripts, and the settings of runners, CI and agents.

mod manifests;
mod scripts;
mod settings;
#[cfg(test)]
mod tests;

pub(super) use scripts::CheckScripts;

use super::flag::Doubt;
use super::review::{ChangeReview, Edit};

/// Every finding in one changed file.
pub(super) fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, scripts: &CheckScripts) -> Vec<Doubt> {
    let found = scripts.judge(edit, review.is_test(edit.path()));
    found.or_else(|| settings::judge(edit)).or_else(|| manifests::judge(edit)).into_iter().collect()
}
