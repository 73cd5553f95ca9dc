//! What the rules are given: a candidate's changes, and the text of each file on both sides.

use super::parsed::Readings;
use super::scope::Globs;
use super::{paths, scope};
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::spec::{Check, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Base,
    Candidate,
}

/// A candidate's changes, with all that the rules need to judge them. Paths are from the top of the repository.
pub struct ChangeReview<'a> {
    pub changes: &'a [Change],
    /// The project's folder, in which the checks run and the scope is read.
    pub prefix: &'a str,
    pub checks: &'a [Check],
    pub scope: &'a Scope,
    /// The `tests` setting, which has the last word on which files are tests.
    pub more_tests: &'a Globs,
    /// A file's text, or nothing if that side lacks it.
    pub read: &'a dyn Fn(Side, &str) -> String,
    /// The base's files below a folder, which is empty for the top.
    pub base_files_in: &'a dyn Fn(&str) -> Vec<RepoPath>,
    pub holds_secret: &'a dyn Fn(&str) -> bool,
    pub readings: Readings,
}

impl ChangeReview<'_> {
    pub fn edit<'c>(&self, change: &'c Change) -> Edit<'c> {
        let text_on = |side| (self.read)(side, change.path.as_str()).trim_start_matches('\u{feff}').to_owned();
        let before = if change.before.is_some() { text_on(Side::Base) } else { String::new() };
        let after = if change.blob.is_some() { text_on(Side::Candidate) } else { String::new() };
        Edit { change, before, after }
    }

    pub fn is_test(&self, path: &str) -> bool {
        let inside = scope::from_project(self.prefix, path);
        let holds_tests = |folder| (self.base_files_in)(folder).iter().any(|file| paths::has_test_name(file.as_str()));
        let is_by_path = || paths::is_test(&inside) || paths::doubtful_folder(path).is_some_and(holds_tests);
        self.more_tests.last_word_on(&inside).unwrap_or_else(is_by_path)
    }
}

/// A changed file, with its text.
pub struct Edit<'a> {
    pub change: &'a Change,
    pub before: String,
    pub after: String,
}

impl Edit<'_> {
    pub fn path(&self) -> &str {
        self.change.path.as_str()
    }

    pub fn is_new(&self) -> bool {
        self.change.before.is_none()
    }

    pub fn is_deleted(&self) -> bool {
        self.change.blob.is_none()
    }
}
