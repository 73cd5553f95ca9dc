//! How runs ended, as `run --json` reports it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Figure, Usage};
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::factory::Archived;
use crate::proof::Witness;
use crate::proof::judge::{Measures, Proof};
use crate::proof::rules::{Flag, FlagKind};
use crate::remote::forge::PullRequest;
use crate::spec::SpecId;
use crate::store::record::{Handover, LoopRecord, Publication, RunOutcome, RunRecord, Share, TestsStage};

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
    pub witnesses: Vec<Witness>,
    #[serde(flatten)]
    pub measures: Measures,
    /// What its agent last said.
    pub last_words: Option<String>,
    pub tests_first: Option<TestsStage>,
    pub accepted: bool,
    /// The commit that accepted it.
    pub commit: Option<CommitId>,
    /// The user's branch that got that commit. None if HEAD is detached.
    pub accepted_on: Option<BranchName>,
    /// Its branch is on the remote.
    pub published: bool,
    pub pull_request: Option<PullRequest>,
    /// The ids of the lessons that it proposed.
    pub lessons: Vec<String>,
    pub loops: Vec<LoopRecord>,
    pub usage: Usage,
    /// That usage, by agent and model.
    pub spending: Vec<Share>,
    /// The budgets that could not be enforced, since an agent did not report what it spent of them.
    pub unenforced: Vec<Figure>,
    pub handovers: Vec<Handover>,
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
    /// The report of a run that was admitted, from its record.
    pub fn of(id: &SpecId, run_id: &RunId, record: &RunRecord, hint: String) -> Self {
        Self {
            run_id: Some(run_id.clone()),
            outcome: record.outcome.unwrap_or(RunOutcome::Interrupted),
            reason: record.reason.clone(),
            iterations: record.iterations,
            branch: Some(record.candidate.branch.clone()),
            flags: Flag::kinds(&record.candidate.flags),
            flag_details: record.candidate.flags.clone(),
            proof: record.candidate.proof,
            witnesses: record.candidate.witnesses.clone(),
            measures: record.candidate.measures.clone(),
            last_words: record.candidate.last_words.clone(),
            tests_first: record.candidate.tests_first,
            loops: record.loops.clone(),
            usage: record.usage,
            spending: record.spending.clone(),
            unenforced: Share::unreported_among(&record.spending),
            handovers: record.handovers.clone(),
            seconds: record.seconds,
            hint,
            ..Self::blank(id)
        }
    }

    /// The report of a spec that could not be admitted.
    pub fn not_started(id: &SpecId, why: Error) -> Self {
        Self::blank(id).ended_by(why)
    }

    /// The report of a spec that was passed over, which is no failure.
    pub fn skipped(id: &SpecId, why: Error) -> Self {
        Self { reason: why.message, hint: why.hint, ..Self::blank(id) }
    }

    fn blank(id: &SpecId) -> Self {
        Self {
            id: id.clone(),
            run_id: None,
            outcome: RunOutcome::Skipped,
            reason: String::new(),
            iterations: 0,
            branch: None,
            flags: Vec::new(),
            flag_details: Vec::new(),
            proof: None,
            witnesses: Vec::new(),
            measures: Measures::default(),
            last_words: None,
            tests_first: None,
            accepted: false,
            commit: None,
            accepted_on: None,
            published: false,
            pull_request: None,
            lessons: Vec::new(),
            loops: Vec::new(),
            usage: Usage::default(),
            spending: Vec::new(),
            unenforced: Vec::new(),
            handovers: Vec::new(),
            seconds: 0.0,
            hint: String::new(),
            exit: Exit::Done,
            stops_the_rest: false,
        }
    }

    /// Takes its outcome from the error that ended the run.
    pub fn ended_by(self, error: Error) -> Self {
        let stops_the_rest = matches!(
            error.code,
            Code::Login | Code::Limited | Code::TotalBudget | Code::SetupFailed | Code::Interrupted | Code::DiskFull
        );
        Self {
            outcome: RunOutcome::of(&error),
            stops_the_rest,
            exit: error.exit,
            reason: error.message,
            hint: error.hint,
            ..self
        }
    }

    pub fn accepted_as(self, archived: Archived) -> Self {
        Self {
            accepted: true,
            commit: archived.commit,
            accepted_on: archived.branch,
            hint: "`git show`".into(),
            ..self
        }
    }

    pub fn published_as(self, publication: Publication) -> Self {
        Self {
            published: true,
            hint: publication.obstacle().hint,
            branch: Some(publication.proposal.branch),
            pull_request: publication.pull_request,
            ..self
        }
    }

    /// Keeps its green outcome, and adds the failure of what came after it.
    pub fn failed_afterwards(self, error: Error) -> Self {
        Self {
            reason: format!("{}; but {error}", self.reason),
            stops_the_rest: error.is_interruption() || error.code == Code::DiskFull,
            exit: error.exit,
            hint: error.hint,
            ..self
        }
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

    /// Whether it was ended by something that every further spec would meet too.
    pub fn was_cut_short(&self) -> bool {
        self.runs.iter().any(|run| run.stops_the_rest)
    }

    /// One line, such as `3 proven, 1 halted`.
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

/// What to do next about a spec that waits in review.
pub fn review_hint(id: &SpecId) -> String {
    format!("`{}`, then `{}`", id.command("diff"), id.command("archive --accepted"))
}
