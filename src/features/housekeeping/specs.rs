//! Drops or renames a spec that no run has, and takes along what its runs left on this machine.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::housekeeping::{Dropped, Renamed, Renaming};
use crate::factory::{Factory, LockedQueue, Request};
use crate::host::fs;
use crate::run::checkouts::{KeptWork, RunEnvironment};
use crate::run::status::losses::{self, Held};
use crate::run::status::store::{self, RunStore};
use crate::run::status::workspaces;
use crate::spec::SpecId;
use crate::store::record::{Publication, Trace};

pub fn drop_spec(factory: &Factory, name: &str, request: &Request) -> Result<Dropped> {
    // A run is admitted under this lock, so none can begin after the look at its lease.
    let locked_queue = factory.locked_queue()?;
    let entry = locked_queue.queue.resolve(name, &factory.cwd)?;
    let id = &entry.spec.id;
    require_at_rest(&locked_queue, id, &Trace::read(&factory.project, id)?)?;
    locked_queue.drop_spec(&entry, request)
}

pub fn rename(factory: &Factory, name: &str, new: &str) -> Result<Renamed> {
    let project = &factory.project;
    let locked_queue = factory.locked_queue()?;
    let renaming = locked_queue.plan_rename(name, new)?;
    require_at_rest(&locked_queue, &renaming.old, &renaming.old_trace)?;
    let has_run = renaming.old_trace.events.iter().any(|event| event.run_id.is_some()) && project.repository().is_ok();
    let environment = if has_run { Some(RunEnvironment::for_files_alone(project, &factory.settings)?) } else { None };
    if let Some(environment) = &environment {
        require_no_visitor(environment, &renaming.old)?;
    }

    let renamed = locked_queue.rename(&renaming)?;
    if let Some(environment) = &environment {
        rename_runs(environment, &renaming)?;
    }
    // It is merged, closed or taken back. Left under an id that no spec has, it could never be settled.
    if let Some(ended) = Publication::of(project, renaming.old.as_str()) {
        fs::remove(&ended.folder(project))?;
    }
    renaming.remove_old_names(project)?;
    Ok(renamed)
}

/// Fails while a run has the spec, or while it waits for its merge.
fn require_at_rest(locked_queue: &LockedQueue<'_>, id: &SpecId, trace: &Trace) -> Result<()> {
    store::require_idle(&locked_queue.factory.project, id, trace)?;
    let Some(publication) = locked_queue.queue.publication(id) else { return Ok(()) };
    let obstacle = publication.obstacle();
    if publication.is_unsettled() {
        return Err(obstacle);
    }
    let hint = match publication.pull_request {
        Some(_) => "merge that and pull, or close it; then run `loop-factory runs reconcile`".to_owned(),
        None => format!("merge that and pull, or take it back with `{}`", id.command("withdraw --reason TEXT")),
    };
    Err(obstacle.hint(hint))
}

fn require_no_visitor(environment: &RunEnvironment, id: &SpecId) -> Result<()> {
    workspaces::open(environment, &RunStore::of(&environment.project, &environment.repository))?;
    let trial = workspaces::for_trial(&environment.project, id)?;
    if trial.exists() && Held::take(&trial).is_none_or(|held| held.is_open_in_try()) {
        return Err(Error::refused(Code::Running, format!("a command that `try` started on {id} has not ended"))
            .hint("end it, then run the command again"));
    }
    Ok(())
}

/// Gives the journals, workspaces and left-out work the new id, and deletes the branches that have been copied.
fn rename_runs(environment: &RunEnvironment, renaming: &Renaming) -> Result<()> {
    let RunEnvironment { project, repository, .. } = environment;
    let Renaming { old, new, branches, .. } = renaming;
    for workspace in workspaces::all(project, old)? {
        fs::rename(&workspace, &workspaces::renamed(&workspace, new))?;
    }
    KeptWork::of(environment, old).pass_to(&KeptWork::of(environment, new))?;

    let store = RunStore::of(project, repository);
    let (journals, _) = store.all();
    for mut journal in journals.into_iter().filter(|journal| journal.id == old.as_str()) {
        journal.id = new.to_string();
        journal.workspace = journal.workspace.map(|workspace| workspaces::renamed(&workspace, new));
        if let Some(path) = journal.manifest.as_ref().and_then(|path| renaming.new_path_of(path)) {
            journal.manifest = Some(path.clone());
        }
        if let Some(branch) = branches.iter().find(|branch| branch.old == journal.record.candidate.branch) {
            journal.record.candidate.branch = branch.new.clone();
        }
        store.write(&journal)?;
    }
    for branch in branches {
        losses::delete_branch_at(repository, &branch.old, &branch.tip)?;
    }
    Ok(())
}
