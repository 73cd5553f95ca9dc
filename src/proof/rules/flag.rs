//! A flag: a reason why a person should look at a candidate.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text;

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
    /// Work in the workspace that the candidate lacks.
    LeftOut,
    LargeFile,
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
}

impl Flag {
    pub fn new(kind: FlagKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// Each kind among them, once.
    pub fn kinds(flags: &[Self]) -> Vec<FlagKind> {
        flags.iter().map(|flag| flag.kind).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// What a rule has against one file. With the file's path, it becomes a flag.
pub(super) struct Doubt {
    pub kind: FlagKind,
    pub reason: String,
}

impl Doubt {
    pub fn new(kind: FlagKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }
}
