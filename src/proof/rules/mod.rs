//! Reads a candidate's diff for whatever could change what its checks mean.
//!
//! A flag fails nothing: it sends the candidate to a person. So where a rule cannot tell, it flags.

mod counts;
mod manifests;
mod overlay;
mod paths;
mod scope;
mod scripts;
mod test_files;
#[cfg(test)]
mod tests;

pub use counts::from_receipts;
pub use paths::is_doc;
use schemars::JsonSchema;
pub use scope::{Globs, scope_violations};
use serde::{Deserialize, Serialize};

pub use super::blocks;
use crate::base::ids::BlobId;
use crate::host::git::Change;
use crate::spec::{Check, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FlagKind {
    TestDeleted,
    TestChanged,
    TestSkipped,
    TestCount,
    /// Code that behaves differently under test, or acts as a test runner would.
    TestAware,
    CheckScript,
    RunnerSettings,
    CiSettings,
    AgentSettings,
    OutsideLink,
    Secret,
    Flaky,
    ReviewUnsure,
    /// One that is not required did not pass.
    Gate,
    /// Written by a later version.
    #[serde(other)]
    Other,
}

impl std::fmt::Display for FlagKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&crate::base::text::name_of(self))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flag {
    pub kind: FlagKind,
    pub message: String,
}

impl Flag {
    pub fn new(kind: FlagKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Each kind among them, once.
    pub fn kinds(flags: &[Self]) -> Vec<FlagKind> {
        flags.iter().map(|flag| flag.kind).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Base,
    Candidate,
}

/// Paths are from the top of the repository.
pub struct ChangeReview<'a> {
    pub changes: &'a [Change],
    /// The project's folder, in which the checks run and the scope is read.
    pub prefix: &'a str,
    pub checks: &'a [Check],
    pub scope: &'a Scope,
    /// Test files beyond those that their names give away.
    pub more_tests: &'a Globs,
    /// A file's text, or nothing if that side lacks it.
    pub read: &'a dyn Fn(Side, &str) -> String,
    pub holds_secret: &'a dyn Fn(&str) -> bool,
}

/// A changed file, with its text.
struct Edit<'a> {
    change: &'a Change,
    before: String,
    after: String,
}

impl Edit<'_> {
    fn added_lines(&self) -> Vec<&str> {
        let mut spare = std::collections::HashMap::new();
        self.before.lines().for_each(|line| *spare.entry(line.trim()).or_insert(0_i64) += 1);
        let mut added: Vec<&str> = self.after.lines().map(str::trim).collect();
        added.retain(|line| {
            let left = spare.entry(*line).or_insert(0);
            *left -= 1;
            *left < 0
        });
        added
    }
}

impl ChangeReview<'_> {
    pub fn flags(&self) -> Vec<Flag> {
        const MAX_FLAGS: usize = 100;
        let scripts = self.check_scripts();
        let judged =
            self.changes.iter().filter(|change| !scope::names_exactly(self.scope, self.prefix, change.path.as_str()));
        let flag = |change: &Change| {
            let edit = self.edit(change);
            let (kind, what) = self
                .secret(&edit)
                .or_else(|| outside_link(&edit))
                .or_else(|| scripts.judge(&edit, self.is_test(change.path.as_str())))
                .or_else(|| paths::settings(&edit))
                .or_else(|| manifests::judge(&edit))
                .or_else(|| self.judge_tests(&edit))?;
            Some(Flag::new(kind, format!("{}: {what}", change.path)))
        };
        judged.filter_map(flag).take(MAX_FLAGS).collect()
    }

    fn edit<'c>(&self, change: &'c Change) -> Edit<'c> {
        let read = |side, blob: &Option<BlobId>| {
            let text = blob.as_ref().map(|_| (self.read)(side, change.path.as_str())).unwrap_or_default();
            text.trim_start_matches('\u{feff}').to_owned()
        };
        Edit { change, before: read(Side::Base, &change.before), after: read(Side::Candidate, &change.blob) }
    }

    fn is_test(&self, path: &str) -> bool {
        let inside = scope::from_project(self.prefix, path);
        paths::is_test(&inside) || self.more_tests.covers(&inside)
    }

    fn secret(&self, edit: &Edit<'_>) -> Option<Doubt> {
        let added = (self.holds_secret)(&edit.after) && !(self.holds_secret)(&edit.before);
        added.then(|| (FlagKind::Secret, "it holds the value of one of your secrets".into()))
    }

    /// Whether a check names a test or a script that the candidate added. Such a check fails on the
    /// base for want of the file, which shows nothing.
    pub fn names_added_test(&self, check: &Check) -> bool {
        let words: Vec<&str> = check.run.split(|c: char| c.is_whitespace() || "'\"=:;()".contains(c)).collect();
        let mut added =
            self.changes.iter().filter(|change| change.before.is_none() && self.is_test(change.path.as_str()));
        added.any(|change| {
            let inside = scope::from_project(self.prefix, change.path.as_str());
            let stem = crate::base::text::file_name(&inside).split('.').next().unwrap_or_default();
            let names = |pair: &[&str]| {
                let word = pair[1].trim_start_matches("./");
                word == inside
                    || word == paths::without_extension(&inside).replace('/', ".")
                    || pair == ["--test", stem]
            };
            [&[""], &words[..]].concat().windows(2).any(names)
        })
    }
}

type Doubt = (FlagKind, String);

fn outside_link(edit: &Edit<'_>) -> Option<Doubt> {
    let folder = edit.change.path.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
    let leaves = edit.change.is_link() && paths::joined(folder, &edit.after).is_none();
    leaves.then(|| (FlagKind::OutsideLink, "it is a link to something outside the repository".into()))
}
