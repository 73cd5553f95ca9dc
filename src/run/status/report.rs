//! What a run tells whoever started it: as it goes, and at the end.

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Activity, Usage};
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::proof::rules::{Flag, FlagKind};
use crate::remote::forge::PullRequest;
use crate::spec::SpecId;
use crate::store::record::{LoopRecord, Proof, RunOutcome, RunRecord};

pub enum Progress<'a> {
    Phase {
        iteration: u32,
        name: &'a str,
        usage: Usage,
    },
    /// A command that the factory starts.
    Running(&'a str),
    Agent(&'a Activity),
    /// Why an iteration did not do.
    Feedback(&'a str),
    Ended(&'a RunReport),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RunReport {
    pub id: SpecId,
    pub run_id: Option<RunId>,
    pub outcome: RunOutcome,
    pub reason: String,
    pub iterations: u32,
    pub branch: Option<BranchName>,
    pub flags: Vec<FlagKind>,
    pub flag_details: Vec<Flag>,
    pub proof: Option<Proof>,
    pub accepted: bool,
    /// The commit that accepted it.
    pub commit: Option<CommitId>,
    /// Its branch is on the remote.
    pub published: bool,
    pub pull_request: Option<PullRequest>,
    /// The ids of those that it proposed.
    pub lessons: Vec<String>,
    pub loops: Vec<LoopRecord>,
    pub usage: Usage,
    pub seconds: f64,
    /// The next thing to do.
    pub hint: String,
    #[serde(skip)]
    pub exit: Exit,
    /// No other spec would fare better, so none is started.
    #[serde(skip)]
    pub stops_the_rest: bool,
}

impl RunReport {
    pub fn of(id: &SpecId, run_id: Option<&RunId>, record: &RunRecord, hint: String) -> Self {
        Self {
            id: id.clone(),
            run_id: run_id.cloned(),
            outcome: record.outcome.unwrap_or(RunOutcome::Interrupted),
            reason: record.reason.clone(),
            iterations: record.iterations,
            branch: Some(record.candidate.branch.clone()).filter(|branch| !branch.as_str().is_empty()),
            flags: Flag::kinds(&record.candidate.flags),
            flag_details: record.candidate.flags.clone(),
            proof: record.candidate.proof,
            accepted: false,
            commit: None,
            published: false,
            pull_request: None,
            lessons: Vec::new(),
            loops: record.loops.clone(),
            usage: record.usage,
            seconds: record.seconds,
            hint,
            exit: Exit::Done,
            stops_the_rest: false,
        }
    }

    pub fn not_started(id: &SpecId, why: Error) -> Self {
        Self::of(id, None, &RunRecord::default(), String::new()).ended_by(why)
    }

    pub fn skipped(id: &SpecId, why: Error) -> Self {
        Self { outcome: RunOutcome::Skipped, exit: Exit::Done, stops_the_rest: false, ..Self::not_started(id, why) }
    }

    pub fn ended_by(self, error: Error) -> Self {
        let for_all = [Code::Login, Code::Limited, Code::TotalBudget, Code::SetupFailed, Code::Interrupted];
        Self {
            outcome: RunOutcome::of(&error),
            stops_the_rest: for_all.contains(&error.code),
            exit: error.exit,
            reason: error.message,
            hint: error.hint,
            ..self
        }
    }

    /// The work is green, and what came after it failed.
    pub fn failed_afterwards(self, error: Error) -> Self {
        let (reason, stops_the_rest) = (format!("{}; but {error}", self.reason), error.is_interruption());
        Self { reason, stops_the_rest, exit: error.exit, hint: error.hint, ..self }
    }

    pub fn needs_a_person(&self) -> bool {
        self.exit == Exit::UnknownEffect
            || (!self.outcome.is_green() && !matches!(self.outcome, RunOutcome::Skipped | RunOutcome::Interrupted))
    }
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Runs {
    pub runs: Vec<RunReport>,
}

impl Runs {
    pub fn exit(&self) -> Exit {
        Exit::gravest(self.runs.iter().map(|run| run.exit))
    }

    /// By something that every further spec would meet too.
    pub fn was_cut_short(&self) -> bool {
        self.runs.iter().any(|run| run.stops_the_rest)
    }

    /// Such as `3 proven, 1 halted`.
    pub fn summary(&self) -> String {
        let mut counts: Vec<(RunOutcome, usize)> = Vec::new();
        for run in &self.runs {
            match counts.iter_mut().find(|(outcome, _)| *outcome == run.outcome) {
                Some((_, count)) => *count += 1,
                None => counts.push((run.outcome, 1)),
            }
        }
        let parts: Vec<String> = counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
        if parts.is_empty() { "no spec is ready".into() } else { parts.join(", ") }
    }
}
