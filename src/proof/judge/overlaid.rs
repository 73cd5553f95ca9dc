//! Runs one side's tests on the other side's code.

use super::{Checker, Submission};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::host::git::Author;
use crate::proof::Receipt;
use crate::proof::rules::{ChangeReview, Overlay, Side};

/// Runs the spec's checks on the base with the candidate's tests laid over it. Runs none if it has no tests.
pub(super) fn new_tests_on_base(
    submission: &Submission<'_>,
    checker: &dyn Checker,
    review: &ChangeReview<'_>,
) -> Result<Vec<Receipt>> {
    let own = &submission.suite.own;
    if own.is_empty() {
        return Ok(Vec::new());
    }
    let Some(commit) = lay_over(submission, submission.base, Overlay::of(review))? else { return Ok(Vec::new()) };
    checker.phase("its tests without its code");
    match checker.check(Side::Base, &commit, own) {
        Err(error) if error.code == Code::SetupFailed => Ok(Vec::new()),
        checked => checked,
    }
}

/// Runs the base's tests on the candidate's code, and gives the receipts that may count against it.
pub(super) fn old_tests_on_candidate(
    submission: &Submission<'_>,
    checker: &dyn Checker,
    review: &ChangeReview<'_>,
    on_base: &[Receipt],
) -> Result<Vec<Receipt>> {
    let mut checks = submission.suite.checks();
    // The candidate's new files are taken away, and such a check would miss its own.
    checks.retain(|check| !review.names_added_test(check));
    let mut overlay = Overlay::old_tests(review);
    let only_adds = overlay.is_empty();
    if only_adds {
        overlay = Overlay::without_additions(review);
        // One that ran no test before has none to lose.
        checks.retain(|check| on_base.iter().any(|receipt| receipt.run == check.run && ran_anything(receipt)));
    }
    if checks.is_empty() {
        return Ok(Vec::new());
    }
    let Some(commit) = lay_over(submission, submission.commit, overlay)? else { return Ok(Vec::new()) };
    if submission.repository.tree_of(&commit) == submission.repository.tree_of(submission.base) {
        // Only tests have changed, and the base's have run on this code already.
        return Ok(if only_adds { Vec::new() } else { on_base.to_vec() });
    }
    checker.phase("the old tests on its code");
    let mut receipts = checker.check(Side::Candidate, &commit, &checks)?;
    if only_adds {
        // A check that names no test, and was red before, may be the one that asks for the new tests.
        let passed_before = |run: &str| on_base.iter().any(|before| before.run == run && before.passed());
        receipts.retain(|receipt| receipt.test_report.names_tests() || passed_before(&receipt.run));
    }
    Ok(receipts)
}

fn ran_anything(receipt: &Receipt) -> bool {
    receipt.test_report.ran.map_or(receipt.passed(), |ran| ran > 0)
}

/// A commit of one side with the overlay on it. `None` if the overlay changes nothing.
pub(super) fn lay_over(submission: &Submission<'_>, side: &CommitId, overlay: Overlay) -> Result<Option<CommitId>> {
    if overlay.is_empty() {
        return Ok(None);
    }
    let repository = submission.repository;
    let mut files = overlay.files;
    for (path, content) in overlay.spliced {
        files.push(repository.store(path, content)?);
    }
    let tree = repository.tree_with(side, &files)?;
    repository.commit(&tree, &[side], "The other side's tests", Author::Factory).map(Some)
}
