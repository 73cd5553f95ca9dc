//! The values that templates are given. Users' templates name their fields, so those names never change.

use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Diff;
use crate::agent::Agent;
use crate::base::embedded::ADAPTERS;
use crate::base::ids::CommitId;
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text::Text;
use crate::proof::Receipt;
use crate::proof::judge::Feedback;
use crate::spec::{Risk, Scope, SpecId};
use crate::store::queue::{Entry, State};
use crate::store::record::{Candidate, Judged, Waiver};

#[derive(Serialize)]
pub struct SpecValues<'a> {
    id: &'a SpecId,
    title: &'a str,
    path: &'a ProjectPath,
    risk: Risk,
    criteria: &'a [String],
    checks: Vec<&'a str>,
    scope: &'a Scope,
    text: String,
}

impl<'a> SpecValues<'a> {
    pub fn of(entry: &'a Entry, text: &Text) -> Self {
        let spec = &entry.spec;
        Self {
            id: &spec.id,
            title: &spec.title,
            path: &entry.path,
            risk: spec.risk,
            criteria: &spec.criteria,
            checks: spec.verification.checks().iter().map(|check| check.run.as_str()).collect(),
            scope: &spec.scope,
            text: text.with_lf(),
        }
    }
}

#[derive(Serialize)]
pub struct AgentValues<'a> {
    name: &'a str,
    delegation: &'static str,
}

pub fn agent_values(agent: &Agent) -> AgentValues<'_> {
    AgentValues { name: &agent.name, delegation: delegation(&agent.name) }
}

/// How an agent starts subagents, or nothing if that is not known.
pub fn delegation(agent: &str) -> &'static str {
    ADAPTERS.text(&format!("{agent}/delegation.md")).trim()
}

/// What the receipts say about the code as it is now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Standing")]
pub enum CheckStatus {
    Green,
    Red,
    Stale,
    NotRun,
    Manual,
}

/// What a reviewer is shown.
#[derive(Serialize)]
pub struct Evidence<'a> {
    pub diff: Option<&'a Diff>,
    pub checks: CheckStatus,
    pub receipts: &'a [Receipt],
    pub waivers: Vec<Waiver>,
    pub rejections: Vec<&'a str>,
    pub candidate: Option<&'a Candidate>,
    pub judgement: Option<&'a Judged>,
    /// Whether a program will read the verdict.
    pub structured: bool,
    pub brief: &'a str,
}

/// What a run adds to the prompt.
#[derive(Serialize)]
pub struct Iteration<'a> {
    pub number: u32,
    pub of: u32,
    pub has_earlier_work: bool,
    pub base: &'a CommitId,
    pub regression: Vec<&'a str>,
    pub known_failures: &'a BTreeSet<String>,
    #[serde(rename = "setback")]
    pub feedback: Option<&'a Feedback>,
    /// Earlier work that the candidate lacks, a line each.
    pub left_out: Vec<String>,
    /// Who took over from whom, and why.
    pub handover: Option<String>,
    pub loops: &'a [String],
    pub notes: &'a str,
    pub notes_path: PathBuf,
    pub question_path: PathBuf,
    /// Where the agent may leave lessons. `None` where no lessons are kept.
    pub lessons_path: Option<PathBuf>,
    /// The folder that has a copy of each of the spec's attachments.
    pub attachments_path: PathBuf,
    /// This step's own instructions.
    pub brief: &'a str,
    /// Where the agent names the tests for each criterion.
    pub criteria_path: PathBuf,
    /// The most probes that its work will get.
    pub probes: u16,
    /// The test files that a person approved, if one has approved its tests.
    pub approved_tests: Option<Vec<&'a RepoPath>>,
    pub writes_tests: bool,
}

/// A spec that backprop looks back on, and the files that were accepted with it.
#[derive(Serialize)]
pub struct Built {
    pub id: SpecId,
    pub path: ProjectPath,
    pub state: State,
    pub text: String,
    pub files: Vec<RepoPath>,
    /// What has happened to those since.
    pub drift: Option<Value>,
}
