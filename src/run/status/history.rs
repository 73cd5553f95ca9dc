//! `runs`: listing, reading, cancelling and cleaning up the runs of this clone.

use std::collections::HashSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::journal::{Journal, RunStore};
use super::log::Log;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::base::text;
use crate::config::policy::Policy;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::Repository;
use crate::host::process::Abort;
use crate::host::sandbox::Backend;
use crate::proof::rules::{Flag, FlagKind};
use crate::run::checkouts::{Isolation, Role, RunEnvironment};
use crate::run::jobs::trial;
use crate::run::publishing::Reconciled;
use crate::run::{RunOptions, checkouts, publishing};
use crate::spec::SpecId;
use crate::store::queue::Queue;
use crate::store::record::{Acceptance, RunRecord, Trace};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    pub id: String,
    pub run_id: RunId,
    pub started_at: String,
    /// `running`, or its outcome. One that was killed is `interrupted`.
    pub status: String,
    pub branch: BranchName,
    pub flags: Vec<FlagKind>,
    #[serde(flatten)]
    pub record: RunRecord,
    /// While it exists.
    pub workspace: Option<PathBuf>,
    pub notes: String,
    #[serde(skip)]
    pub options: RunOptions,
}

pub struct History {
    project: Project,
    repository: Repository,
    store: RunStore,
    /// Newest first.
    pub runs: Vec<Listed>,
    pub unreadable: Vec<Error>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Cleaned {
    pub cleaned: Vec<String>,
    pub kept: Vec<Kept>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Kept {
    pub id: String,
    pub would_lose: String,
}

impl History {
    pub fn load(project: &Project) -> Result<Self> {
        let repository = project.repository()?;
        let store = RunStore::of(project, &repository);
        let (journals, unreadable) = store.all();
        let leases =
            journals.iter().any(|journal| journal.record.outcome.is_none()).then(|| store.leases()).transpose()?;
        let (mut runs, mut seen) = (Vec::new(), HashSet::new());
        for Journal { id, run_id, started_at, record, workspace, notes, options, .. } in journals.into_iter().rev() {
            let may_be_live = leases.as_ref().filter(|_| seen.insert(id.clone()));
            let status = match record.outcome {
                Some(outcome) => outcome.to_string(),
                None if may_be_live.map_or(Ok(false), |leases| leases.is_held(&store.lease_key(&id)))? => {
                    "running".into()
                }
                None => "interrupted".into(),
            };
            let (branch, flags) = (record.candidate.branch.clone(), Flag::kinds(&record.candidate.flags));
            let workspace = Some(workspace).filter(|workspace| workspace.exists());
            runs.push(Listed { id, run_id, started_at, status, branch, flags, record, workspace, notes, options });
        }
        Ok(Self { project: project.clone(), repository, store, runs, unreadable })
    }

    /// By its id or the start of that, else a spec's latest. With no name, the latest of all.
    pub fn find(&self, name: Option<&str>) -> Result<&Listed> {
        let of_spec = |name| Some(Queue::load(&self.project).resolve(name, &self.project.root).ok()?.spec.id);
        let found = match name {
            None => self.runs.first(),
            Some(name) => (self
                .runs
                .iter()
                .find(|run| run.id == name || (name.len() >= 6 && run.run_id.as_str().starts_with(name))))
            .or_else(|| of_spec(name).and_then(|id| self.runs.iter().find(|run| run.id == id.as_str()))),
        };
        let message = name.map_or("there has been no run here".into(), |name| format!("no run is named `{name}`"));
        found.ok_or_else(|| Error::usage(Code::NoSuchRun, message).hint("list them with `loop-factory runs list`"))
    }

    pub fn log(&self, run: &Listed) -> String {
        Log::read_all(&self.store.folder(&run.run_id))
    }

    /// Returns once the run has stopped, or says that it has not.
    pub fn cancel(&self, run: &Listed) -> Result<()> {
        if run.status != "running" {
            return Err(Error::refused(Code::NotRunning, format!("run {} is not running: {}", run.run_id, run.status))
                .hint("see `loop-factory runs list`"));
        }
        let (leases, key, asked) = (self.store.leases()?, self.store.lease_key(&run.id), std::time::Instant::now());
        leases.cancel(&key)?;
        let too_long = move || {
            (asked.elapsed().as_secs() > 30).then(|| {
                Error::failed(Code::NotStopped, "its runner does not answer")
                    .hint("it may be paused; it stops when it wakes")
            })
        };
        Abort::default().or_when(too_long).wait_for(|| !leases.is_held(&key).unwrap_or(false))
    }

    /// Removes a spec's workspaces, branches and logs, unless that loses work. A live run is never touched.
    pub fn clean(&self, factory: &Factory, only: Option<&Listed>, force: bool) -> Result<Cleaned> {
        // No command runs here, so no sandbox is needed.
        let environment = RunEnvironment::open(
            &self.project,
            &factory.settings,
            Isolation { sandbox: Some(Backend::None), ..Isolation::default() },
        )?;
        let (leases, mut seen, mut result) = (self.store.leases()?, HashSet::new(), Cleaned::default());
        for run in self.runs.iter().filter(|run| only.is_none_or(|only| only.id == run.id) && seen.insert(&run.id)) {
            let Ok(id) = SpecId::parse(&run.id) else { continue };
            let key = self.store.lease_key(&run.id);
            let lease = if leases.is_held(&key)? { None } else { leases.acquire(&key, environment.policy.lease.0)? };
            let all: Vec<&Listed> = self.runs.iter().filter(|other| other.id == run.id).collect();
            let loss = match lease {
                None => Some("a live run; cancel it first".to_owned()),
                Some(_) if force => None,
                Some(_) => self.loss(&environment, &id, &all)?,
            };
            if let Some(would_lose) = loss {
                result.kept.push(Kept { id: run.id.clone(), would_lose });
                continue;
            }
            remove_workspaces(&self.project, &id, true)?;
            for run in all {
                if self.repository.branch_tip(&run.branch).is_some() {
                    self.repository.delete_branch(&run.branch)?;
                }
                fs::remove(&self.store.folder(&run.run_id))?;
            }
            result.cleaned.push(run.id.clone());
        }
        Ok(result)
    }

    fn loss(&self, environment: &RunEnvironment, id: &SpecId, runs: &[&Listed]) -> Result<Option<String>> {
        let mut losses = Vec::new();
        let accepted = Acceptance::read(&self.project, id)?.and_then(|record| record.run).map(|run| run.commit);
        for run in runs {
            let is_merged = |tip: &CommitId| {
                *tip == run.record.candidate.base || accepted.as_ref() == Some(tip) || self.repository.is_merged(tip)
            };
            if self.repository.branch_tip(&run.branch).is_some_and(|tip| !is_merged(&tip)) {
                losses.push(format!("unmerged commits on {}", run.branch));
            }
        }
        losses.dedup();
        for (role, whose) in [(Role::Agent, "the agent's workspace"), (Role::Person, "the folder that `try` opened")] {
            let paths = trial::edits(environment, id, role)?;
            losses.extend(
                paths.first().map(|first| {
                    format!("{} in {whose}, such as {first}", text::count(paths.len(), "uncommitted file"))
                }),
            );
        }
        Ok((!losses.is_empty()).then(|| losses.join(", and ")))
    }
}

/// Asks about each publication that no run is busy with.
pub fn reconcile(factory: &Factory, only: Option<&str>) -> Result<Vec<Reconciled>> {
    let store = RunStore::of(&factory.project, &factory.project.repository()?);
    let (leases, term) = (store.leases()?, Policy::load()?.lease.0);
    publishing::reconcile(factory, only, |id| leases.acquire(&store.lease_key(id), term))
}

pub fn workspaces(project: &Project, id: &SpecId) -> Result<Vec<PathBuf>> {
    let (folder, start) = (checkouts::workspaces_of(project)?, format!("{}.", id.slug()));
    Ok(fs::names_in(&folder).iter().filter(|name| name.starts_with(&start)).map(|name| folder.join(name)).collect())
}

pub fn remove_workspaces(project: &Project, id: &SpecId, trial_too: bool) -> Result<()> {
    let is_wanted = |path: &&PathBuf| trial_too || path.extension().is_none_or(|tag| tag != trial::TRIAL);
    workspaces(project, id)?.iter().filter(is_wanted).try_for_each(|path| fs::remove(path))
}

/// The choices of the spec's last run. What that was granted holds for checking its candidate again.
pub fn remembered(project: &Project, trace: &Trace, given: Isolation) -> Result<RunOptions> {
    let mut options =
        RunStore::of(project, &project.repository()?).latest(trace)?.map(|journal| journal.options).unwrap_or_default();
    let earlier = options.isolation;
    options.isolation =
        Isolation { sandbox: given.sandbox.or(earlier.sandbox), network: given.network.or(earlier.network), ..earlier };
    Ok(options)
}

/// Fails while a run has the spec.
pub fn require_idle(project: &Project, id: &SpecId, trace: &Trace) -> Result<()> {
    let Some(repository) = trace.last_run().and_then(|_| project.repository().ok()) else { return Ok(()) };
    let store = RunStore::of(project, &repository);
    if store.leases()?.is_held(&store.lease_key(id.as_str()))? {
        Err(crate::run::steps::context::running(id))
    } else {
        Ok(())
    }
}
