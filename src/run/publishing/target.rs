//! The branch that published work is to be merged into: on the remote, or in the repository that it is a fork of.

use super::remote_host::RemoteHost;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::host::env;
use crate::host::git::{Remote, Repository};

/// GitLab's CI detaches HEAD, and names the branch in one of these.
const BRANCH_OF_JOB: [&str; 2] = ["CI_COMMIT_BRANCH", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"];

pub struct Target {
    pub branch: BranchName,
    /// Where it was when the command began.
    pub tip: CommitId,
    /// The forge's name for its repository, if the remote is a fork of that.
    pub upstream: Option<String>,
    pub remote: Remote,
}

impl Target {
    /// Finds the branch that was named, else the current one, else the remote's default.
    pub fn find(
        repository: &Repository,
        host: &RemoteHost,
        named: Option<BranchName>,
        upstream: Option<String>,
    ) -> Result<Self> {
        let mut remote = host.remote();
        if let (Some(forge), Some(upstream)) = (&host.forge, &upstream)
            && let Some(of_upstream) = forge.remote_for(upstream, &remote)?
        {
            remote = host.authorise(&of_upstream);
        }
        let mut branch = named;
        if branch.is_none() {
            branch = repository.current_branch()?;
        }
        if branch.is_none() {
            branch = BRANCH_OF_JOB.into_iter().find_map(env::var).map(BranchName::new);
        }
        if branch.is_none() {
            branch = remote.default_branch()?;
        }
        let missing = |branch: &str| {
            Error::refused(Code::Unpushed, format!("{} has no branch `{branch}` to merge into", remote.name))
                .hint(way_out("push your branch, or name another with `--target`", upstream.as_deref()))
        };
        let branch = branch.ok_or_else(|| missing(""))?;
        let tip = remote.fetch_tip(&branch.reference())?.ok_or_else(|| missing(branch.as_str()))?;
        Ok(Self { branch, tip, upstream, remote })
    }

    /// Fails if it lacks this commit of the user's, which a published branch would then carry.
    pub fn require_holds(&self, repository: &Repository, host: &RemoteHost, head: &CommitId) -> Result<()> {
        if repository.is_ancestor(head, &self.tip)? {
            return Ok(());
        }
        if let Ok(Some(tip_now)) = host.authorise(&self.remote).fetch_tip(&self.branch.reference())
            && repository.is_ancestor(head, &tip_now)?
        {
            return Ok(());
        }
        let why = format!("HEAD has commits that {self} lacks, and each branch would carry them");
        let hint = way_out("push them first, or name another branch with `--target`", self.upstream.as_deref());
        Err(Error::refused(Code::Unpushed, why).hint(hint))
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.remote.name, self.branch)
    }
}

/// The usual way out, unless the target is one that a fork's owner cannot push to.
fn way_out(usual: &str, upstream: Option<&str>) -> String {
    let Some(upstream) = upstream else { return usual.to_owned() };
    format!(
        "pull requests from this fork go to {upstream}: start from one of its branches, and name that with `--target`; \
         or set `publish.upstream = false` to open them in the fork"
    )
}
