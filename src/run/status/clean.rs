//! `runs clean`: removes specs' workspaces, branches and logs, unless that loses work. A live run is never touched.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::history::{History, Listed};
use super::store::RunStore;
use super::workspaces;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::sandbox::Backend;
use crate::run::checkouts::{Isolation, Role, RunEnvironment};
use crate::spec::SpecId;
use crate::store::record::Acceptance;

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

/// Cleans up after every spec that has run, and reports those that it keeps. With `only`, it cleans
/// that run's spec alone, and fails if it must keep it.
pub fn clean(factory: &Factory, history: &History, only: Option<&Listed>, force: bool) -> Result<Cleaned> {
    // No command runs here, so no sandbox is needed.
    let unconfined = Isolation { sandbox: Some(Backend::None), ..Isolation::default() };
    let environment = RunEnvironment::open(&factory.project, &factory.settings, unconfined)?;
    let store = RunStore::of(&environment.project, &environment.repository);
    let leases = store.leases()?;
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
        let losses = match lease {
            None => vec!["a live run; cancel it first".to_owned()],
            Some(_) if force => Vec::new(),
            Some(_) => losses(&environment, &id, &its_runs)?,
        };
        if losses.is_empty() {
            remove(&environment, &store, &id, &its_runs)?;
            result.cleaned.push(run.id.clone());
            continue;
        }
        let would_lose = losses.join(", and ");
        if only.is_some() {
            return Err(Error::refused(Code::UnmergedWork, format!("cannot clean {id}: that would lose {would_lose}"))
                .hint("accept the work, or add `--force` to throw it away"));
        }
        result.kept.push(Kept { id: run.id.clone(), would_lose });
    }
    Ok(result)
}

/// The work that only this spec's branches and workspaces hold, in words.
fn losses(environment: &RunEnvironment, id: &SpecId, runs: &[&Listed]) -> Result<Vec<String>> {
    let repository = &environment.repository;
    let accepted = Acceptance::read(&environment.project, id)?.and_then(|record| record.run).map(|run| run.commit);
    let mut losses = Vec::new();
    for run in runs {
        let Some(tip) = repository.branch_tip(&run.branch) else { continue };
        let is_safe = tip == run.record.candidate.base || accepted.as_ref() == Some(&tip) || repository.is_merged(&tip);
        if !is_safe {
            losses.push(format!("unmerged commits on {}", run.branch));
        }
    }
    losses.dedup();
    for (role, place) in [(Role::Agent, "the agent's workspace"), (Role::Person, "the folder that `try` opened")] {
        let paths = workspaces::uncommitted(environment, id, role)?;
        if let Some(first) = paths.first() {
            losses.push(format!("{} in {place}, such as {first}", text::count(paths.len(), "uncommitted file")));
        }
    }
    Ok(losses)
}

fn remove(environment: &RunEnvironment, store: &RunStore, id: &SpecId, runs: &[&Listed]) -> Result<()> {
    workspaces::remove_all(&environment.project, id)?;
    for run in runs {
        if environment.repository.branch_tip(&run.branch).is_some() {
            environment.repository.delete_branch(&run.branch)?;
        }
        fs::remove(&store.folder(&run.run_id))?;
    }
    Ok(())
}
