//! `runs clean`: removes specs' workspaces, branches and logs, unless that loses work. A live run is never touched.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::history::{History, Listed};
use super::losses::{self, Loss};
use super::store::RunStore;
use super::workspaces::{self, Spared};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::Repository;
use crate::run::checkouts::{RunEnvironment, warm};
use crate::spec::SpecId;
use crate::store::record::Acceptance;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Cleaned {
    pub cleaned: Vec<String>,
    pub kept: Vec<Kept>,
    /// Something was kept because it could not be read.
    #[serde(skip)]
    pub is_incomplete: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Kept {
    pub id: String,
    pub would_lose: String,
}

/// Cleans up after every spec that has run, and reports those that it keeps. With `only`, it cleans
/// that run's spec alone, and fails if it must keep it.
pub fn clean(factory: &Factory, history: &History, only: Option<&Listed>, force: bool) -> Result<Cleaned> {
    let environment = RunEnvironment::for_files_alone(&factory.project, &factory.settings)?;
    let store = RunStore::of(&environment.project, &environment.repository);
    let leases = store.leases()?;
    workspaces::open(&environment, &store)?;
    workspaces::discard_spares(&environment.project)?;
    if only.is_none() {
        warm::cache::empty()?;
    }
    let mut seen = HashSet::new();
    let mut result = Cleaned::default();
    for run in &history.runs {
        if only.is_some_and(|only| only.id != run.id) || !seen.insert(&run.id) {
            continue;
        }
        let Ok(id) = SpecId::parse(&run.id) else { continue };
        let key = store.lease_key(&run.id);
        let lease = if leases.is_held(&key)? { None } else { leases.acquire(&key, environment.policy.lease.0)? };
        let its_runs: Vec<&Listed> = history.runs.iter().filter(|other| other.id == run.id).collect();
        let outcome = match lease {
            Some(_) => clean_spec(&environment, &store, &id, &its_runs, force)?,
            None => Some(Spared::new(&id, &[Loss::LiveRun])),
        };
        let Some(Spared { would_lose, is_unreadable, .. }) = outcome else {
            result.cleaned.push(run.id.clone());
            continue;
        };
        if only.is_some() {
            let hint = if force {
                "end what is running, and switch to another branch"
            } else {
                "accept the work, or add `--force` to throw it away"
            };
            return Err(Error::refused(Code::UnmergedWork, format!("cannot clean {id}: that would lose {would_lose}"))
                .hint(hint));
        }
        result.is_incomplete |= is_unreadable;
        result.kept.push(Kept { id: run.id.clone(), would_lose });
    }
    Ok(result)
}

/// Removes all that a spec's runs have left, or else says what that would lose.
fn clean_spec(
    environment: &RunEnvironment,
    store: &RunStore,
    id: &SpecId,
    runs: &[&Listed],
    force: bool,
) -> Result<Option<Spared>> {
    let repository = &environment.repository;
    let matters = |loss: &Loss| !force || matches!(loss, Loss::OpenInTry | Loss::CheckedOut(_));
    let workspaces = workspaces::all(&environment.project, id)?;
    let mut tips = BTreeMap::new();
    for run in runs {
        if let Some(tip) = repository.branch_tip(&run.branch) {
            tips.insert(run.branch.as_str(), (&run.branch, tip));
        }
    }
    let mut found = Vec::new();
    for (branch, tip) in tips.values() {
        if repository.is_checked_out(branch)? {
            found.push(Loss::CheckedOut((*branch).clone()));
        } else if !force && !is_safe(&environment.project, repository, id, runs, tip)? {
            found.push(Loss::Commits((*branch).clone()));
        }
    }
    for workspace in &workspaces {
        found.extend(losses::in_workspace(environment, workspace));
    }
    found.retain(matters);
    if !found.is_empty() {
        return Ok(Some(Spared::new(id, &found)));
    }

    // Each is looked at again as it is deleted. The journals go last, since they are how the rest is found.
    for workspace in &workspaces {
        if let Some(spared) = workspaces::remove_unless(environment, workspace, matters)? {
            return Ok(Some(spared));
        }
    }
    for (branch, tip) in tips.values() {
        if let Some(loss) = losses::delete_branch_at(repository, branch, tip)? {
            return Ok(Some(Spared::new(branch, &[loss])));
        }
    }
    for run in runs {
        fs::remove(&store.folder(&run.run_id))?;
    }
    Ok(None)
}

/// Whether a branch's tip is where a run began, is what was accepted, or is in the current branch.
pub fn is_safe(
    project: &Project,
    repository: &Repository,
    id: &SpecId,
    runs: &[&Listed],
    tip: &CommitId,
) -> Result<bool> {
    let accepted = Acceptance::read(project, id)?.and_then(|record| record.run).map(|run| run.commit);
    Ok(runs.iter().any(|run| run.record.candidate.base == *tip)
        || accepted.as_ref() == Some(tip)
        || repository.is_merged(tip)?)
}
