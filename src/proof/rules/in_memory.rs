//! Puts files that are held in memory before the rules, for their tests.

use std::collections::BTreeMap;

use super::{ChangeReview, Flag, Globs, Readings, Side};
use crate::base::ids::BlobId;
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::spec::{Check, Scope};

pub type Files<'a> = &'a [(&'a str, &'a str)];

/// Asks a question of the review of a change. In `after`, an empty text deletes the file.
pub fn with_review<T>(
    check: &str,
    before: Files<'_>,
    after: Files<'_>,
    writable: &[&str],
    ask: impl Fn(&ChangeReview<'_>) -> T,
) -> T {
    let base: BTreeMap<&str, &str> = before.iter().copied().collect();
    let candidate: BTreeMap<&str, &str> = before.iter().chain(after).copied().collect();
    let change = |(path, text): &(&str, &str)| {
        let mut change = Change::file(RepoPath::new(*path), (!text.is_empty()).then(|| BlobId::new(*text)));
        change.before = base.get(path).map(|text| BlobId::new(*text));
        change
    };
    let read =
        |side, path: &str| if side == Side::Base { &base } else { &candidate }.get(path).unwrap_or(&"").to_string();
    ask(&ChangeReview {
        changes: &after.iter().map(change).collect::<Vec<_>>(),
        prefix: "",
        checks: &[Check::shell("c", check)],
        scope: &Scope { writable: writable.iter().map(|path| path.to_string()).collect(), protected: Vec::new() },
        more_tests: &Globs::default(),
        read: &read,
        base_files_in: &|folder| {
            let below = base.keys().filter(|path| std::path::Path::new(path).starts_with(folder));
            below.map(|path| RepoPath::new(*path)).collect()
        },
        holds_secret: &|text| text.contains("hunter2"),
        readings: Readings::default(),
    })
}

pub fn kinds(check: &str, before: Files<'_>, after: Files<'_>) -> String {
    let flags = with_review(check, before, after, &[], |review| review.flags());
    Flag::kinds(&flags).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_edits(path: &str, source: &str, cases: &[(&str, &str, &str)]) {
    for (from, to, expected) in cases {
        let after = if from.is_empty() { format!("{source}{to}") } else { source.replacen(from, to, 1) };
        assert_ne!(after, source);
        assert_eq!(kinds("true", &[(path, source)], &[(path, &after)]), *expected, "\n{after}");
    }
}
