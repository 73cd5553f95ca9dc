//! Publishing: a branch on a remote, and its pull request. The intention is recorded first, and the result after.

mod claim;
pub mod deliver;
mod reconcile;

use std::sync::Arc;

pub use claim::{Claim, Claims, Terms};
pub use reconcile::{Reconciled, reconcile};

use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::config::policy::Policy;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::{Remote, Swap, Swapped};
use crate::remote::forge::{Forge, Installation, PullState};
use crate::store::record::{Publication, Stage};

/// A remote, and the forge behind it if it has one.
pub struct RemoteHost {
    remote: Remote,
    pub forge: Option<Forge>,
}

impl RemoteHost {
    pub fn open(project: &Project, remote: &str, installation: Option<Arc<Installation>>) -> Result<Self> {
        let remote = project.repository()?.remote(remote)?;
        Ok(Self { forge: Forge::locate(&remote.url, &Policy::load()?.forge, installation)?, remote })
    }

    /// For pushing alone, which needs no forge.
    pub fn for_git(project: &Project, remote: &str) -> Result<Self> {
        Self::open(project, remote, None)
            .or_else(|_| Ok(Self { remote: project.repository()?.remote(remote)?, forge: None }))
    }

    /// With a token that is good now.
    pub fn remote(&self) -> Remote {
        self.forge.as_ref().map_or_else(|| self.remote.clone(), |forge| forge.authorise(&self.remote))
    }

    /// Where the branch is, if that is where this clone left it. Anybody else's commits are never overwritten.
    pub fn own_tip(&self, branch: &BranchName, earlier: Option<&Publication>) -> Result<Option<CommitId>> {
        if let Some(earlier) = earlier.filter(|earlier| earlier.is_unsettled()) {
            return Err(earlier.obstacle());
        }
        if let Some((pull, forge)) = earlier.and_then(|earlier| earlier.pull_request.as_ref()).zip(self.forge.as_ref())
            && earlier.is_some_and(|earlier| !earlier.files.is_empty())
            && forge.pull(pull.number)?.state == PullState::Merged
        {
            return Err(Error::refused(Code::Published, format!("it is merged already: {}", pull.url))
                .hint("run `loop-factory runs reconcile`, then `git pull`"));
        }
        match self.remote().tip(&branch.reference())? {
            Some(tip) if earlier.is_none_or(|earlier| earlier.commit.as_ref() != Some(&tip)) => {
                Err(self.not_ours(branch))
            }
            tip => Ok(tip),
        }
    }

    fn not_ours(&self, branch: &BranchName) -> Error {
        Error::refused(
            Code::BranchTaken,
            format!("{}/{branch} has commits that this clone did not push", self.remote.name),
        )
        .hint("merge that branch, or delete it")
    }

    /// With a claim, the branch and the claim move together or not at all.
    pub fn publish(&self, factory: &Factory, publication: &mut Publication, claim: Option<&Claim>) -> Result<()> {
        let project = &factory.project;
        let earlier = Publication::of(project, &publication.id);
        publication.write(project)?;
        let reference = publication.proposal.branch.reference();
        let Some(commit) = publication.commit.clone() else { return Err(publication.obstacle()) };
        let swap = Swap { reference: &reference, from: publication.replaces.as_ref(), to: &commit };
        let pushed = match claim {
            Some(claim) => claim.publish(&self.remote(), swap),
            None => self.remote().swap(&[swap]),
        };
        let failure = match pushed {
            Ok(Swapped::Done) => return self.follow_up(factory, publication),
            Ok(Swapped::Overtaken(_)) => self.not_ours(&publication.proposal.branch),
            Err(error) if error.exit == Exit::UnknownEffect => return Err(error),
            Err(error) => error,
        };
        earlier.map_or_else(|| fs::remove(&publication.folder(project)), |earlier| earlier.write(project))?;
        Err(failure)
    }

    /// What is left to do once the branch is there.
    fn follow_up(&self, factory: &Factory, publication: &mut Publication) -> Result<()> {
        publication.stage = Stage::Proposing;
        publication.write(&factory.project)?;
        factory.set_aside(publication)?;
        if let Some(forge) = self.forge.as_ref().filter(|_| publication.wants_pull_request) {
            let pushed = |error: Error| match error.exit {
                Exit::UnknownEffect => error,
                _ => Error { hint: format!("{}; then run `loop-factory runs reconcile`", error.hint), ..error },
            };
            publication.pull_request = Some(forge.propose(&publication.proposal).map_err(pushed)?);
        }
        publication.stage = Stage::Published;
        publication.write(&factory.project)
    }
}
