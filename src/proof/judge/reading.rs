//! What the judge learns from a change's text alone.

use std::cell::OnceCell;

use super::Submission;
use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::host::mask;
use crate::proof::rules::{self, ChangeReview, Flag, Globs, Readings, Side};

/// Puts the change before the rules. It fails if git could not read a file that they asked for.
pub(super) fn with_review<T>(
    submission: &Submission<'_>,
    ask: impl FnOnce(&ChangeReview<'_>) -> Result<T>,
) -> Result<T> {
    // The rules take an absent file for an empty one. A file that git failed to read must not pass for that.
    let read_failure = OnceCell::new();
    let read = |side, path: &str| {
        let revision = if side == Side::Base { submission.base } else { submission.commit };
        match submission.repository.text_at(revision, &RepoPath::new(path)) {
            Ok(text) => text.unwrap_or_default(),
            Err(error) => {
                read_failure.get_or_init(|| error);
                String::new()
            }
        }
    };
    let base_files_in = |folder: &str| {
        submission.repository.files_in(submission.base, &RepoPath::new(folder)).unwrap_or_else(|error| {
            read_failure.get_or_init(|| error);
            Vec::new()
        })
    };
    let answer = ask(&ChangeReview {
        changes: submission.changes,
        prefix: submission.prefix.as_str(),
        checks: &[submission.suite.checks(), submission.suite.lint_checks(submission.base, submission.commit)].concat(),
        scope: submission.scope,
        more_tests: &Globs::new(submission.test_patterns),
        read: &read,
        base_files_in: &base_files_in,
        holds_secret: &mask::holds_known_secret,
        readings: Readings::default(),
    })?;
    read_failure.into_inner().map_or(Ok(answer), Err)
}

/// The flags that need no check to be run.
pub fn flags_in_text(submission: &Submission<'_>) -> Result<Vec<Flag>> {
    with_review(submission, |review| flags_in(submission, review))
}

pub(super) fn flags_in(submission: &Submission<'_>, review: &ChangeReview<'_>) -> Result<Vec<Flag>> {
    let mut flags = review.flags();
    for flag in &mut flags {
        flag.reason = submission.reasons.for_flag(flag, submission.prefix.as_str());
    }
    let blobs = submission.changes.iter().flat_map(|change| [&change.before, &change.blob]).flatten();
    flags.extend(rules::large_files(submission.changes, &submission.repository.sizes_of(blobs)?));
    Ok(flags)
}
