//! A git remote, and the forge behind it if it has one.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::config::policy::Policy;
use crate::config::project::Project;
use crate::host::git::Remote;
use crate::remote::forge::{Forge, Installation, PullState};
use crate::store::record::Publication;

pub struct RemoteHost {
    remote: Remote,
    pub forge: Option<Forge>,
}

impl RemoteHost {
    pub fn open(project: &Project, remote: &str, installation: Option<Arc<Installation>>) -> Result<Self> {
        let remote = project.repository()?.remote(remote)?;
        let forge = Forge::locate(&remote, &Policy::load()?.forge, installation)?;
        Ok(Self { remote, forge })
    }

    /// Opens it for pushing alone, which needs no forge.
    pub fn for_git(project: &Project, remote: &str) -> Result<Self> {
        match Self::open(project, remote, None) {
            Ok(host) => Ok(host),
            Err(_) => Ok(Self { remote: project.repository()?.remote(remote)?, forge: None }),
        }
    }

    /// The remote, with a token that is good now.
    pub fn remote(&self) -> Remote {
        self.authorise(&self.remote)
    }

    /// Any remote, with that token if it is on this forge.
    pub(super) fn authorise(&self, remote: &Remote) -> Remote {
        match &self.forge {
            Some(forge) => forge.authorise(remote),
            None => remote.clone(),
        }
    }

    /// Where the branch is, if that is where this clone left it. Anybody else's commits are never overwritten.
    pub fn own_tip(&self, branch: &BranchName, earlier: Option<&Publication>) -> Result<Option<CommitId>> {
        if let Some(earlier) = earlier {
            self.require_replaceable(earlier)?;
        }
        let tip = self.remote().tip(&branch.reference())?;
        let pushed_here = earlier.and_then(|earlier| earlier.commit.as_ref());
        if tip.is_some() && tip.as_ref() != pushed_here && tip != self.remote.left_by_trial(&branch.reference())? {
            return Err(self.not_ours(branch));
        }
        Ok(tip)
    }

    fn require_replaceable(&self, earlier: &Publication) -> Result<()> {
        if earlier.is_unsettled() {
            return Err(earlier.obstacle());
        }
        if let Some(pull) = &earlier.pull_request
            && let Some(forge) = &self.forge
            && !earlier.files.is_empty()
            && forge.pulls()?.get(&earlier.proposal, pull.number)?.state == PullState::Merged
        {
            return Err(Error::refused(Code::Published, format!("it is merged already: {}", pull.url))
                .hint("run `loop-factory runs reconcile`, then `git pull`"));
        }
        Ok(())
    }

    pub(super) fn not_ours(&self, branch: &BranchName) -> Error {
        let why = format!("{}/{branch} has commits that this clone did not push", self.remote.name);
        Error::refused(Code::BranchTaken, why).hint(
            "merge that branch, or delete it; if it is other work, give the spec another id or change `publish.branch`",
        )
    }
}
