//! `runs`: listing, reading and cancelling the runs of this clone.

use std::collections::HashSet;
use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::journal::Journal;
use super::log::Log;
use super::store::RunStore;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, RunId};
use crate::config::policy::Policy;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::process::Abort;
use crate::proof::Witness;
use crate::proof::judge::{Measures, Proof};
use crate::proof::rules::{Flag, FlagKind};
use crate::run::planning::options::RunOptions;
use crate::run::publishing::{self, Reconciled};
use crate::store::queue::Queue;
use crate::store::record::{RunOutcome, RunRecord};

const LONGEST_WAIT_FOR_CANCEL: Duration = Duration::from_secs(30);
const FOLLOW_POLL: Duration = Duration::from_millis(200);
/// Fewer letters than this are never taken for the start of a run's id.
const SHORTEST_ID_PREFIX: usize = 6;

/// One run, as `runs list` and `runs show` report it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    pub id: String,
    pub run_id: RunId,
    pub started_at: String,
    /// `running`, or its outcome. One that was killed is `interrupted`.
    #[schemars(with = "String")]
    pub status: RunStatus,
    pub branch: BranchName,
    pub flags: Vec<FlagKind>,
    pub flag_details: Vec<Flag>,
    pub proof: Option<Proof>,
    pub witnesses: Vec<Witness>,
    #[serde(flatten)]
    pub measures: Measures,
    #[serde(flatten)]
    pub record: RunRecord,
    /// Its workspace, while that exists.
    pub workspace: Option<PathBuf>,
    pub notes: String,
    #[serde(skip)]
    pub options: RunOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunStatus {
    Running,
    Ended(RunOutcome),
}

impl fmt::Display for RunStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => formatter.pad("running"),
            Self::Ended(outcome) => outcome.fmt(formatter),
        }
    }
}

impl Serialize for RunStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Listed {
    fn of(journal: Journal, status: RunStatus) -> Self {
        let record = journal.record;
        Self {
            id: journal.id,
            run_id: journal.run_id,
            started_at: journal.started_at,
            status,
            branch: record.candidate.branch.clone(),
            flags: Flag::kinds(&record.candidate.flags),
            flag_details: record.candidate.flags.clone(),
            proof: record.candidate.proof,
            witnesses: record.candidate.witnesses.clone(),
            measures: record.candidate.measures.clone(),
            record,
            workspace: journal.workspace.filter(|workspace| workspace.exists()),
            notes: journal.notes,
            options: journal.options,
        }
    }
}

pub struct History {
    project: Project,
    store: RunStore,
    /// The runs, newest first.
    pub runs: Vec<Listed>,
    pub unreadable: Vec<Error>,
}

impl History {
    pub fn load(project: &Project) -> Result<Self> {
        let store = RunStore::of(project, &project.repository()?);
        let (journals, unreadable) = store.all();
        let any_unfinished = journals.iter().any(|journal| journal.record.outcome.is_none());
        let leases = if any_unfinished { Some(store.leases()?) } else { None };
        let mut runs = Vec::new();
        let mut seen = HashSet::new();
        for journal in journals.into_iter().rev() {
            let is_latest_of_its_spec = seen.insert(journal.id.clone());
            let status = match (journal.record.outcome, &leases) {
                (Some(outcome), _) => RunStatus::Ended(outcome),
                (None, Some(leases)) if is_latest_of_its_spec && leases.is_held(&store.lease_key(&journal.id))? => {
                    RunStatus::Running
                }
                (None, _) => RunStatus::Ended(RunOutcome::Interrupted),
            };
            runs.push(Listed::of(journal, status));
        }
        Ok(Self { project: project.clone(), store, runs, unreadable })
    }

    /// Finds a run by its id or the start of that, else a spec's latest. With no name, the latest of all.
    pub fn find(&self, name: Option<&str>) -> Result<&Listed> {
        let (found, otherwise) = match name {
            None => (self.runs.first(), "there has been no run here".to_owned()),
            Some(name) => (self.named(name), format!("no run is named `{name}`")),
        };
        found.ok_or_else(|| Error::usage(Code::NoSuchRun, otherwise).hint("list them with `loop-factory runs list`"))
    }

    fn named(&self, name: &str) -> Option<&Listed> {
        let starts_its_id = |run: &Listed| name.len() >= SHORTEST_ID_PREFIX && run.run_id.as_str().starts_with(name);
        if let Some(run) = self.runs.iter().find(|run| run.id == name || starts_its_id(run)) {
            return Some(run);
        }
        let entry = Queue::load(&self.project).resolve(name, &self.project.root).ok()?;
        self.runs.iter().find(|run| run.id == entry.spec.id.as_str())
    }

    pub fn log(&self, run: &Listed) -> String {
        Log::read_all(&self.store.folder(&run.run_id))
    }

    /// Shows a run's log as it grows, until its runner has ended or `show` breaks.
    pub fn follow(&self, run: &Listed, mut show: impl FnMut(&str) -> ControlFlow<()>) -> Result<()> {
        let leases = self.store.leases()?;
        let key = self.store.lease_key(&run.id);
        let folder = self.store.folder(&run.run_id);
        let mut offset = 0;
        loop {
            // Asked first, so that the run's last lines are read too.
            let is_running = run.status == RunStatus::Running && leases.is_held(&key)?;
            let (lines, next) = Log::read_from(&folder, offset, u64::MAX);
            offset = next;
            if show(&lines).is_break() || !is_running {
                return Ok(());
            }
            Abort::default().sleep(FOLLOW_POLL)?;
        }
    }

    /// Asks a run to stop. Returns once it has, or says that it has not.
    pub fn cancel(&self, run: &Listed) -> Result<()> {
        if run.status != RunStatus::Running {
            return Err(Error::refused(Code::NotRunning, format!("run {} is not running: {}", run.run_id, run.status))
                .hint("see `loop-factory runs list`"));
        }
        let leases = self.store.leases()?;
        let key = self.store.lease_key(&run.id);
        let asked_at = Instant::now();
        leases.cancel(&key)?;
        let too_long = move || {
            (asked_at.elapsed() > LONGEST_WAIT_FOR_CANCEL).then(|| {
                Error::failed(Code::NotStopped, "its runner does not answer")
                    .hint("it may be paused; it stops when it wakes")
            })
        };
        Abort::default().or_when(too_long).wait_for(|| !leases.is_held(&key).unwrap_or(false))
    }
}

/// Asks about each publication that no run is busy with.
pub fn reconcile(factory: &Factory, only: Option<&str>) -> Result<Vec<Reconciled>> {
    let store = RunStore::of(&factory.project, &factory.project.repository()?);
    let leases = store.leases()?;
    let term = Policy::load()?.lease.0;
    publishing::reconcile(factory, only, |id| leases.acquire(&store.lease_key(id), term))
}
