//! A spec as `scan` and `show` report it. Reading takes no lock, and writes nothing.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::ids::RunId;
use crate::base::paths::ProjectPath;
use crate::engine::Failure;
use crate::factory::lifecycle::UnmetDependency;
use crate::factory::{judged, lifecycle};
use crate::proof::Receipt;
use crate::remote::forge::PullRequest;
use crate::spec::{Budget, Check, Risk, Scope, SpecId};
use crate::store::attachments;
use crate::store::queue::{self, Entry, Queue, State};
use crate::store::record::{Candidate, Judged, Manifest, RunOutcome, RunRecord, Trace, Waiver};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Summary<'q> {
    pub id: &'q SpecId,
    pub title: &'q str,
    pub state: State,
    pub path: &'q str,
    pub agent: &'q str,
    pub risk: Risk,
    pub grilled: bool,
    pub ready: bool,
    /// The ids in `depends_on` that are not archived.
    pub blocked_by: Vec<String>,
    /// What the first of those is.
    #[serde(skip)]
    pub dependency_cause: Option<DependencyCause>,
    /// Every reason that it is not ready.
    pub blockers: Vec<Failure>,
    pub waivers: Vec<Waiver>,
    /// Its latest run, while it is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Box<RunSummary>>,
    /// Its pull request, while it waits for its merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<Box<PullRequest>>,
}

/// Why a dependency is not met.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DependencyCause {
    /// It is not finished, so it is enough to wait.
    Unfinished,
    /// No spec has its name, so a person must correct that.
    Missing,
}

impl DependencyCause {
    fn of(unmet: &UnmetDependency) -> Self {
        match unmet {
            UnmetDependency::Open { .. } => Self::Unfinished,
            UnmetDependency::Missing(_) => Self::Missing,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunSummary {
    pub run_id: RunId,
    /// How it ended. `None` while it runs, or if it was killed.
    pub outcome: Option<RunOutcome>,
    pub reason: String,
    pub question: Option<String>,
    /// Whether the spec was rejected or amended since.
    pub sent_back: bool,
    /// Whether its tests were approved since.
    #[serde(skip)]
    pub was_approved: bool,
    #[serde(flatten)]
    pub candidate: Candidate,
}

impl RunSummary {
    fn of(trace: &Trace, queue: &Queue) -> Option<Box<Self>> {
        let manifest = Manifest::read(&queue.project, trace.last_run()?.manifest.as_deref()?)?;
        let RunRecord { outcome, reason, candidate, .. } = manifest.run?;
        Some(Box::new(Self {
            run_id: manifest.run_id,
            outcome,
            reason,
            question: trace.open_question().map(str::to_owned),
            sent_back: trace.was_sent_back(),
            was_approved: trace.was_just_approved(),
            candidate,
        }))
    }

    /// Whether it ended green, and nobody has asked for more since.
    pub fn is_green_as_it_was_left(&self) -> bool {
        self.outcome.is_some_and(RunOutcome::is_green) && !self.sent_back && !self.was_approved
    }

    pub fn waits_for_approval(&self) -> bool {
        self.candidate.has_tests_to_approve() && !self.sent_back && !self.was_approved
    }
}

impl<'q> Summary<'q> {
    pub fn of(entry: &'q Entry, queue: &Queue) -> Self {
        let spec = &entry.spec;
        let mut blockers = Vec::new();
        let mut unmet = Vec::new();
        if entry.state != State::Archive {
            blockers = lifecycle::blockers(entry, queue);
            unmet.extend(UnmetDependency::all(spec, queue));
        }
        // A listing shows a spec whose trace cannot be read; `check` reports that.
        let trace = if entry.state.is_under_way() { Trace::read(&queue.project, &spec.id).ok() } else { None };
        let waivers = match &trace {
            Some(trace) => trace.waivers(),
            None if entry.state == State::Archive => Trace::waivers_of(&queue.project, &spec.id),
            None => Vec::new(),
        };
        let pull_request = queue.publication(&spec.id).and_then(|publication| publication.pull_request.clone());
        Self {
            id: &spec.id,
            title: &spec.title,
            state: entry.state,
            path: &entry.path,
            agent: spec.agent.as_deref().unwrap_or("any"),
            risk: spec.risk,
            grilled: spec.gate.is_passed(),
            ready: entry.state == State::Inbox && blockers.is_empty(),
            blocked_by: unmet.iter().map(|unmet| unmet.name().to_owned()).collect(),
            dependency_cause: unmet.first().map(DependencyCause::of),
            blockers,
            run: trace.as_ref().and_then(|trace| RunSummary::of(trace, queue)),
            pull_request: pull_request.map(Box::new),
            waivers,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Detail<'q> {
    #[serde(flatten)]
    pub summary: Summary<'q>,
    pub criteria: &'q [String],
    pub verification: &'q [Check],
    pub manual: bool,
    pub decisions: Vec<&'q str>,
    pub depends_on: &'q [String],
    pub supersedes: &'q [String],
    /// The paths of the files that go with it.
    pub attachments: Vec<ProjectPath>,
    pub scope: &'q Scope,
    pub budget: Budget,
    pub intent: String,
    pub intent_changed: bool,
    pub rejections: Vec<String>,
    /// The receipts of the last time that the checks ran, on whatever tree that was.
    pub receipts: Vec<Receipt>,
    /// What the judge made of its work. None unless exactly that work was judged.
    pub judgement: Option<Judged>,
    pub findings: Vec<Finding>,
}

impl<'q> Detail<'q> {
    pub fn of(entry: &'q Entry, queue: &Queue) -> Result<Self> {
        let spec = &entry.spec;
        let trace = Trace::read(&queue.project, &spec.id)?;
        let intent = spec.intent().digest;
        let mut findings = [&spec.findings[..], &trace.findings].concat();
        findings.extend(trace.damaged_run(&queue.project));
        findings.extend(queue::later_text(&queue.project, entry));
        let judgement = judged(&queue.project, entry, &trace).unwrap_or_else(|error| {
            findings.push(Finding::warning(error.code, 1, error.message).at(&entry.path).hint(error.hint));
            None
        });
        Ok(Self {
            judgement,
            summary: Summary::of(entry, queue),
            criteria: &spec.criteria,
            verification: spec.verification.checks(),
            manual: spec.verification.is_manual(),
            decisions: spec.gate.settled().collect(),
            depends_on: &spec.depends_on,
            supersedes: &spec.supersedes,
            attachments: attachments::paths(spec),
            scope: &spec.scope,
            budget: spec.budget,
            intent_changed: entry.state != State::Inbox && trace.intent().is_some_and(|then| then.digest != intent),
            intent,
            rejections: trace.rejections().into_iter().map(str::to_owned).collect(),
            receipts: trace.last_receipts(&queue.project),
            findings,
        })
    }
}
