//! How well the tests hold a change: what the probes found, and what stands for each criterion.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::paths::RepoPath;
use crate::base::text;
use crate::proof::Red;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Measures {
    pub probes: ProbeCounts,
    /// The lines that were broken on purpose, with no test failing.
    pub unpinned: Vec<Unpinned>,
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProbeCounts {
    pub caught: usize,
    pub missed: usize,
    /// Those that count for nothing: they did not build, hung, or only crashed a test that asks nothing.
    pub unbuilt: usize,
    /// Those that were not tried.
    pub skipped: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unpinned {
    pub path: RepoPath,
    pub line: usize,
    /// What was done to it.
    pub change: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "JudgedCriterion")]
pub struct Criterion {
    /// From 1.
    pub number: usize,
    pub text: String,
    /// As the change's author named them.
    pub tests: Vec<String>,
    pub status: CriterionStatus,
    /// What was found of each of those tests.
    #[serde(default)]
    pub evidence: Vec<NamedTest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CriterionStatus {
    /// A test stands for it that fails without the change, or caught a probe.
    Witnessed,
    /// Its tests pass with the change and without it.
    Held,
    Uncovered,
    /// No list of tests was given.
    Unlinked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NamedTest {
    pub test: String,
    /// How it was red without the change, if it was.
    pub red: Option<Red>,
    /// What it showed, in words.
    pub finding: String,
    /// Its file and line, if its source was found.
    pub place: Option<String>,
    pub source: Option<String>,
}

impl Measures {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ProbeCounts {
    /// `None` if there was nothing to probe.
    pub fn in_words(&self) -> Option<String> {
        let parts = [
            (self.caught, "caught"),
            (self.missed, "missed"),
            (self.unbuilt, "counted for nothing"),
            (self.skipped, "skipped"),
        ];
        let parts: Vec<String> =
            parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

impl std::fmt::Display for Unpinned {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}: {}", self.path, self.line, self.change)
    }
}

impl std::fmt::Display for CriterionStatus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&text::name_of(self))
    }
}
