//! What would be lost with a workspace or a branch. Whatever deletes or resets one asks here first.

use std::fmt;
use std::path::Path;

use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::config::project;
use crate::host::git::Repository;
use crate::host::{fs, process};
use crate::run::checkouts::{Account, LeftOut, Role, RunEnvironment, SandboxedCheckout};

/// The folder in a workspace on which each `try` holds a shared lock while its command runs.
const VISITORS: &str = "visitors";

pub enum Loss {
    /// A run has the spec.
    LiveRun,
    /// A command that `try` started has not ended.
    OpenInTry,
    /// Some process has its working directory there.
    Occupied {
        process: u32,
    },
    /// Edits that a candidate would take in, and has not.
    Edits {
        role: Role,
        paths: Vec<RepoPath>,
    },
    /// What no candidate takes in, such as a stash, a side branch or an ignored file.
    LeftOut {
        role: Role,
        items: Vec<LeftOut>,
    },
    /// What is there cannot be told.
    Unknown {
        role: Role,
        why: String,
    },
    /// The copies of work that was left out of a candidate.
    Copies,
    Commits(BranchName),
    CheckedOut(BranchName),
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |role: &Role| match role {
            Role::Person => "the folder that `try` opened",
            _ => "the agent's workspace",
        };
        let words = match self {
            Self::LiveRun => "a live run; cancel it first".to_owned(),
            Self::OpenInTry => "the work of a command that is still running in `try`".to_owned(),
            Self::Occupied { process } => format!("the working directory of process {process}"),
            Self::Edits { role, paths } => {
                format!("{} in {} ({})", text::count(paths.len(), "uncommitted file"), place(role), some_of(paths))
            }
            Self::LeftOut { role, items } => format!("what no commit has in {} ({})", place(role), some_of(items)),
            Self::Unknown { role, why } => format!("whatever is in {}, which cannot be read ({why})", place(role)),
            Self::Copies => "the work that was left out of the candidate".to_owned(),
            Self::Commits(branch) => format!("unmerged commits on {branch}"),
            Self::CheckedOut(branch) => format!("the branch {branch}, which is checked out"),
        };
        formatter.write_str(&text::inert(&text::one_line(&words)))
    }
}

fn some_of(items: &[impl fmt::Display]) -> String {
    const MOST: usize = 5;
    let mut shown: Vec<String> = items.iter().take(MOST).map(ToString::to_string).collect();
    if items.len() > MOST {
        shown.push(format!("and {} more", items.len() - MOST));
    }
    shown.join("; ")
}

pub fn in_words(losses: &[Loss]) -> String {
    losses.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ")
}

/// Sole use of a workspace: no `try` can open it until this is dropped.
pub struct Held<'w> {
    workspace: &'w Path,
    _lock: fs::Lock,
}

impl<'w> Held<'w> {
    /// `None` while a `try` sets the workspace up.
    pub fn take(workspace: &'w Path) -> Option<Self> {
        Some(Self { workspace, _lock: fs::try_lock(workspace)? })
    }

    /// Makes the workspace if it is not there, and waits for it.
    pub fn wait_for(workspace: &'w Path) -> Result<Self> {
        fs::make_dir(workspace)?;
        Ok(Self { workspace, _lock: fs::lock(workspace)? })
    }

    /// Marks the workspace as open in `try` until the lock is dropped.
    pub fn visit(self) -> Result<fs::Lock> {
        fs::make_dir(&self.workspace.join(VISITORS))?;
        fs::Lock::shared(&self.workspace.join(VISITORS))
    }

    pub fn is_open_in_try(&self) -> bool {
        let visitors = self.workspace.join(VISITORS);
        visitors.exists() && fs::try_lock(&visitors).is_none()
    }

    /// All that the workspace alone holds.
    pub fn losses(&self, environment: &RunEnvironment) -> Vec<Loss> {
        let mut losses = Vec::new();
        if self.is_open_in_try() {
            losses.push(Loss::OpenInTry);
        } else if let Some(process) = process::one_working_in(self.workspace) {
            losses.push(Loss::Occupied { process });
        }
        for role in [Role::Agent, Role::Person] {
            let checkout = SandboxedCheckout::open(environment, self.workspace, role);
            match in_checkout(environment, &checkout, role) {
                Ok(found) => losses.extend(found),
                Err(error) => losses.push(Loss::Unknown { role, why: error.message }),
            }
        }
        losses
    }
}

/// All that a workspace alone holds, at this moment.
pub fn in_workspace(environment: &RunEnvironment, workspace: &Path) -> Vec<Loss> {
    match Held::take(workspace) {
        Some(held) => held.losses(environment),
        None if workspace.exists() => vec![Loss::OpenInTry],
        None => Vec::new(),
    }
}

fn in_checkout(environment: &RunEnvironment, checkout: &SandboxedCheckout<'_>, role: Role) -> Result<Vec<Loss>> {
    if checkout.has_lost_its_state() {
        return Ok(vec![Loss::Unknown { role, why: "its state.json is missing or damaged".into() }]);
    }
    let Some(commit) = checkout.commit() else { return Ok(Vec::new()) };
    let mut losses = Vec::new();
    let Account { tree, left_out: items, .. } = checkout.account_since(commit)?;
    let paths = code_changes(environment, commit, &tree)?;
    if !paths.is_empty() {
        losses.push(Loss::Edits { role, paths });
    }
    if !items.is_empty() {
        losses.push(Loss::LeftOut { role, items });
    }
    Ok(losses)
}

/// The code in which a checkout differs from a commit.
pub fn edits_since(
    environment: &RunEnvironment,
    checkout: &SandboxedCheckout<'_>,
    commit: &CommitId,
) -> Result<Vec<RepoPath>> {
    code_changes(environment, commit, &checkout.snapshot()?)
}

fn code_changes(environment: &RunEnvironment, commit: &CommitId, tree: &TreeId) -> Result<Vec<RepoPath>> {
    let records = [environment.prefix.join(project::FACTORY)];
    let changes = environment.repository.changes(commit, tree, &records)?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}

/// Deletes a branch if it is still at `tip` and is checked out nowhere. Otherwise says what it holds.
pub fn delete_branch_at(repository: &Repository, branch: &BranchName, tip: &CommitId) -> Result<Option<Loss>> {
    if repository.is_checked_out(branch)? {
        return Ok(Some(Loss::CheckedOut(branch.clone())));
    }
    // Git compares the tip under its own lock on the branch.
    let deleted = repository.git(["update-ref", "-d", &branch.reference(), tip.as_str()]).run();
    match repository.branch_tip(branch) {
        None => Ok(None),
        Some(now) if now != *tip => Ok(Some(Loss::Commits(branch.clone()))),
        Some(_) => deleted.map(|()| None),
    }
}
