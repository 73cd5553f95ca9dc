//! A flag: a reason why a person should look at a candidate.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::paths::RepoPath;
use crate::base::text;
use crate::host::mask;

/// How much of a changed expectation is kept, in letters.
const LONGEST_QUOTE: usize = 300;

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
    /// A linter or a type checker that a check runs is told to look away.
    CheckSilenced,
    RunnerSettings,
    CiSettings,
    AgentSettings,
    OutsideLink,
    Secret,
    Flaky,
    ReviewUnsure,
    /// One that is not required did not pass.
    Gate,
    /// Work in the workspace that the candidate lacks.
    LeftOut,
    LargeFile,
    /// Work in the user's checkout that its spec's scope forbids. In a run, that is red.
    OutOfScope,
    /// Its own tests pass when a changed function is broken on purpose.
    Unpinned,
    /// No test stands for a criterion.
    Uncovered,
    /// Its tests were to be approved before its code was written, and were not.
    Unapproved,
    /// Written by a later version.
    #[serde(other)]
    Other,
}

impl std::fmt::Display for FlagKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&text::name_of(self))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flag {
    pub kind: FlagKind,
    pub message: String,
    // The rest are left out when absent, since released records are signed without them.
    /// The file that it is about, from the top of the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<RepoPath>,
    /// The line of the candidate's version of that file, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// What a test expected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// What it expects now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Why its author says that the change was made. Nothing has checked that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Flag {
    pub fn new(kind: FlagKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), path: None, line: None, before: None, after: None, reason: None }
    }

    /// The first `most` flags, and after those the first of each further kind.
    pub fn at_most(most: usize, mut flags: Vec<Self>) -> Vec<Self> {
        let mut kinds = BTreeSet::new();
        let mut seen = 0;
        flags.retain(|flag| {
            seen += 1;
            kinds.insert(flag.kind) || seen <= most
        });
        flags
    }

    /// Changed expectations come first, and uncovered criteria and unpinned lines last.
    pub fn in_reading_order(mut flags: Vec<Self>) -> Vec<Self> {
        flags.sort_by_key(|flag| {
            (flag.kind == FlagKind::Unpinned, flag.kind == FlagKind::Uncovered, flag.before.is_none())
        });
        flags
    }

    /// Its message, with the line after the path if it has one.
    pub fn located(&self) -> String {
        let (Some(path), Some(line)) = (&self.path, self.line) else { return self.message.clone() };
        self.message.replacen(&format!("{path}:"), &format!("{path}:{line}:"), 1)
    }

    /// What it has of the two sides and the author's reason, each with its label.
    pub fn details(&self) -> Vec<(&'static str, &str)> {
        let all = [("before", &self.before), ("after", &self.after), ("reason", &self.reason)];
        all.into_iter().filter_map(|(label, words)| Some((label, words.as_deref()?))).collect()
    }

    /// Each kind among them, once.
    pub fn kinds(flags: &[Self]) -> Vec<FlagKind> {
        flags.iter().map(|flag| flag.kind).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// What a rule has against one file. With the file's path, it becomes a flag.
pub struct Doubt {
    pub kind: FlagKind,
    pub reason: String,
    /// The line of the candidate's version of the file, from 1.
    pub line: Option<usize>,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Doubt {
    pub fn new(kind: FlagKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), line: None, before: None, after: None }
    }

    /// Flags are signed, so they are masked now.
    pub fn about(self, path: &RepoPath) -> Flag {
        let quoted = |code: String| text::shorten(&text::one_line(&mask::code(&code)), LONGEST_QUOTE);
        Flag {
            path: Some(RepoPath::new(mask::code(path.as_str()))),
            line: self.line,
            before: self.before.map(quoted),
            after: self.after.map(quoted),
            ..Flag::new(self.kind, mask::code(&format!("{path}: {}", self.reason)))
        }
    }
}
