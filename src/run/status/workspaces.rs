//! A spec's workspaces: the folders, outside the repository, that hold its sandboxed checkouts.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::config::project::{self, Project};
use crate::host::fs;
use crate::run::checkouts::{self, Role, RunEnvironment, SandboxedCheckout};
use crate::spec::SpecId;

/// The tag of the workspace that `try` opens, which no run cleans up.
const TRIAL: &str = "try";

/// The workspace of whoever holds the spec's lease with this fence.
pub fn for_lease(project: &Project, id: &SpecId, fence: i64) -> Result<PathBuf> {
    tagged(project, id, &fence.to_string())
}

/// The workspace that `try` opens.
pub fn for_trial(project: &Project, id: &SpecId) -> Result<PathBuf> {
    tagged(project, id, TRIAL)
}

fn tagged(project: &Project, id: &SpecId, tag: &str) -> Result<PathBuf> {
    Ok(checkouts::workspaces_of(project)?.join(format!("{}.{tag}", id.slug())))
}

fn all(project: &Project, id: &SpecId) -> Result<Vec<PathBuf>> {
    let folder = checkouts::workspaces_of(project)?;
    let start = format!("{}.", id.slug());
    Ok(fs::names_in(&folder).iter().filter(|name| name.starts_with(&start)).map(|name| folder.join(name)).collect())
}

pub fn remove_all(project: &Project, id: &SpecId) -> Result<()> {
    for workspace in all(project, id)? {
        fs::remove(&workspace)?;
    }
    Ok(())
}

pub fn remove_all_but_trial(project: &Project, id: &SpecId) -> Result<()> {
    for workspace in all(project, id)? {
        if workspace.extension().is_none_or(|tag| tag != TRIAL) {
            fs::remove(&workspace)?;
        }
    }
    Ok(())
}

/// The files, in the spec's checkouts of this role, that hold work which no commit does.
pub fn uncommitted(environment: &RunEnvironment, id: &SpecId, role: Role) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    for workspace in all(&environment.project, id)? {
        paths.extend(uncommitted_in(environment, &SandboxedCheckout::open(environment, &workspace, role))?);
    }
    Ok(paths)
}

/// The files in one checkout that hold work which no commit does.
pub fn uncommitted_in(environment: &RunEnvironment, checkout: &SandboxedCheckout<'_>) -> Result<Vec<RepoPath>> {
    let Some(commit) = checkout.commit() else { return Ok(Vec::new()) };
    let left_out = [environment.prefix.join(project::FACTORY)];
    let changes = environment.repository.changes(commit, &checkout.snapshot()?, &left_out)?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}
