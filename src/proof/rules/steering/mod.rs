//! Changes to the files that steer the checks: their scripts, and the settings of runners, CI and agents.

mod arguments;
mod ignoring;
mod manifests;
mod recipes;
mod scripts;
mod search;
mod settings;
#[cfg(test)]
mod tests;
mod tools;

pub use recipes::Recipes;
pub(super) use scripts::CheckScripts;

use super::flag::Doubt;
use super::review::{ChangeReview, Edit};

/// Every finding in one changed file.
pub(super) fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, scripts: &CheckScripts) -> Vec<Doubt> {
    let mut doubts = scripts.judge_tasks(edit);
    if let Some(in_parts) = manifests::judge(review, edit, scripts) {
        doubts.extend(in_parts);
    } else if doubts.is_empty() && !settings::says_the_same(edit, scripts) {
        let as_script = scripts.judge_file(edit, review.is_test(edit.path()));
        doubts.extend(as_script.or_else(|| settings::judge(edit, scripts)));
    }
    doubts.extend(ignoring::judge(review, edit, scripts));
    doubts
}
