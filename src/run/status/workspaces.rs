//! A spec's workspaces: the folders, outside the repository, that hold its sandboxed checkouts.

use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::losses::{self, Held, Loss};
use super::store::RunStore;
use super::workspace_folder;
pub use super::workspace_folder::owner_of;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::host::fs;
use crate::host::lease::Lease;
use crate::run::checkouts::{Role, RunEnvironment, SandboxedCheckout, spares, warm};
use crate::spec::SpecId;

/// The tag of the workspace that `try` opens, which no run cleans up.
const TRIAL: &str = "try";
/// The tag of a workspace while it is deleted, so that half of one is never taken for edits.
const DELETED: &str = "deleted";

/// A workspace or a branch that was not deleted, since it holds work.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Spared {
    /// The workspace's path, or the branch's name.
    pub place: String,
    pub would_lose: String,
    /// It may hold nothing, but that could not be told.
    #[serde(skip)]
    pub is_unreadable: bool,
}

impl Spared {
    pub fn new(place: impl fmt::Display, losses: &[Loss]) -> Self {
        let is_unreadable = losses.iter().any(|loss| matches!(loss, Loss::Unknown { .. }));
        Self { place: place.to_string(), would_lose: losses::in_words(losses), is_unreadable }
    }
}

impl fmt::Display for Spared {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "kept {}, since deleting it would lose {}", self.place, self.would_lose)
    }
}

/// Finds the project's workspaces again, wherever its repository is now. It comes before any other use of them.
pub fn open(environment: &RunEnvironment, store: &RunStore) -> Result<()> {
    warm::return_strays();
    workspace_folder::claim(environment, || store.last_recorded_workspace())
}

/// The folder that holds the project's workspaces.
pub fn folder(project: &Project) -> Result<PathBuf> {
    workspace_folder::find(project, &project.repository()?)?.ok_or_else(|| {
        Error::refused(Code::UnfitHost, "a copy of this repository has taken its workspaces")
            .hint("run the command again")
    })
}

pub fn discard_spares(project: &Project) -> Result<()> {
    spares::discard(&folder(project)?)
}

/// A new workspace for whoever holds the spec's lease with this fence. Nothing is there yet.
pub fn for_lease(project: &Project, id: &SpecId, fence: i64) -> Result<PathBuf> {
    unused(project, id, &fence.to_string())
}

fn unused(project: &Project, id: &SpecId, tag: &str) -> Result<PathBuf> {
    let mut workspace = tagged(project, id, tag)?;
    let mut number = 1;
    while workspace.exists() {
        number += 1;
        workspace.set_extension(format!("{tag}-{number}"));
    }
    Ok(workspace)
}

/// The last run's workspace, or a new one if going on in that would lose work. `tip` is where the branch is now.
pub fn for_run(
    environment: &RunEnvironment,
    id: &SpecId,
    lease: &Lease,
    earlier: Option<PathBuf>,
    tip: Option<&CommitId>,
) -> Result<PathBuf> {
    // Another runner's agent may still be in it.
    if let Some(workspace) = earlier
        && !lease.taken_from_live_holder
        && can_go_on_in(environment, &workspace, tip)
    {
        return Ok(workspace);
    }
    for_lease(&environment.project, id, lease.fence)
}

/// A run takes in what its agent left only if the branch has not moved since, and otherwise resets the checkout.
fn can_go_on_in(environment: &RunEnvironment, workspace: &Path, tip: Option<&CommitId>) -> bool {
    let checkout = SandboxedCheckout::open(environment, workspace, Role::Agent);
    let Some(loaded) = checkout.commit() else { return !checkout.has_lost_its_state() };
    let matches = |commit| losses::edits_since(environment, &checkout, commit).is_ok_and(|edits| edits.is_empty());
    tip == Some(loaded) || matches(loaded) || tip.is_some_and(matches)
}

/// The workspace that `try` opens.
pub fn for_trial(project: &Project, id: &SpecId) -> Result<PathBuf> {
    tagged(project, id, TRIAL)
}

/// Keeps what `try` holds of an earlier candidate out of the next. It is then a spent workspace like any other.
pub fn retire_trial(project: &Project, id: &SpecId, fence: i64) -> Result<()> {
    let trial = for_trial(project, id)?;
    if !trial.exists() {
        return Ok(());
    }
    fs::rename(&trial, &unused(project, id, &format!("{TRIAL}-before-{fence}"))?)
}

fn tagged(project: &Project, id: &SpecId, tag: &str) -> Result<PathBuf> {
    Ok(folder(project)?.join(format!("{}.{tag}", id.slug())))
}

fn has_tag(workspace: &Path, tag: &str) -> bool {
    workspace.extension().is_some_and(|found| found == tag)
}

/// The spec's workspaces. What a killed command had begun to delete is deleted now.
pub fn all(project: &Project, id: &SpecId) -> Result<Vec<PathBuf>> {
    let folder = folder(project)?;
    fs::remove(&folder.join(format!("{}.{DELETED}", id.slug())))?;
    let start = format!("{}.", id.slug());
    Ok(fs::names_in(&folder).iter().filter(|name| name.starts_with(&start)).map(|name| folder.join(name)).collect())
}

/// Where a workspace of one id is once the spec has another.
pub fn renamed(workspace: &Path, new: &SpecId) -> PathBuf {
    workspace.with_file_name(new.slug()).with_extension(workspace.extension().unwrap_or_default())
}

/// `salvage` may take what it wants from the workspace first.
fn delete(workspace: &Path, salvage: fn(&Path)) -> Result<()> {
    let doomed = workspace.with_extension(DELETED);
    // A full disk may refuse even the new name.
    if fs::rename(workspace, &doomed).is_err() {
        return fs::remove(workspace);
    }
    salvage(&doomed);
    fs::remove(&doomed)
}

/// Deletes a workspace, unless it holds something that `matters`. The spec's lease must be held.
pub fn remove_unless(
    environment: &RunEnvironment,
    workspace: &Path,
    matters: impl Fn(&Loss) -> bool,
) -> Result<Option<Spared>> {
    salvage_and_remove_unless(environment, workspace, matters, |_| {})
}

fn salvage_and_remove_unless(
    environment: &RunEnvironment,
    workspace: &Path,
    matters: impl Fn(&Loss) -> bool,
    salvage: fn(&Path),
) -> Result<Option<Spared>> {
    let Some(held) = Held::take(workspace) else {
        return Ok(workspace.exists().then(|| Spared::new(workspace.display(), &[Loss::OpenInTry])));
    };
    let mut losses = held.losses(environment);
    losses.retain(matters);
    if !losses.is_empty() {
        return Ok(Some(Spared::new(workspace.display(), &losses)));
    }
    delete(workspace, salvage)?;
    Ok(None)
}

/// Deletes the workspaces of the spec's runs and checks, but for those that hold work.
pub fn remove_spent(environment: &RunEnvironment, id: &SpecId) -> Result<Vec<Spared>> {
    remove_after_run(environment, id, None)
}

/// The same, after a run that ended green in the workspace `own`, and so has copies of what its agent left out.
pub fn remove_after_run(environment: &RunEnvironment, id: &SpecId, own: Option<&Path>) -> Result<Vec<Spared>> {
    let mut spared = Vec::new();
    for workspace in all(&environment.project, id)? {
        if has_tag(&workspace, TRIAL) {
            continue;
        }
        spared.extend(if own == Some(&workspace) {
            let has_no_copy = |loss: &Loss| !matches!(loss, Loss::LeftOut { .. });
            salvage_and_remove_unless(environment, &workspace, has_no_copy, spares::salvage)?
        } else {
            remove_unless(environment, &workspace, |_| true)?
        });
    }
    Ok(spared)
}

/// Throws away the workspaces of a job whose work is done anew each time, whatever they hold.
pub fn remove_all(project: &Project, id: &SpecId) -> Result<()> {
    for workspace in all(project, id)? {
        delete(&workspace, |_| {})?;
    }
    Ok(())
}
