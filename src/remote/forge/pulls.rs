//! Pull requests, on any forge. GitLab calls them merge requests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};

/// What a pull request is to say, and between which branches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub branch: BranchName,
    pub target: BranchName,
    pub title: String,
    pub body: String,
    /// The repository that has the target and the pull request, where the branch is in a fork of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub state: PullState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PullState {
    Open,
    Merged,
    Closed,
}

/// What a forge says of the remote's repository.
pub struct Standing {
    /// The repository that it is a fork of.
    pub parent: Option<String>,
    /// Why the token could publish nothing there.
    pub obstacle: Option<Error>,
}

/// The calls that each forge spells in its own way.
pub trait Pulls {
    /// Fails unless the token can see the repository.
    fn standing(&self) -> Result<Standing>;

    fn get(&self, proposal: &Proposal, number: u64) -> Result<PullRequest>;

    /// The open pull request from the proposal's branch. With a commit, also one that ended there.
    fn find(&self, proposal: &Proposal, or_ended_at: Option<&CommitId>) -> Result<Option<PullRequest>>;

    fn open(&self, proposal: &Proposal) -> Result<PullRequest>;

    fn update(&self, proposal: &Proposal, number: u64) -> Result<PullRequest>;

    /// Updates the branch's open pull request, else opens one.
    fn propose(&self, proposal: &Proposal) -> Result<PullRequest> {
        if let Some(open) = self.find(proposal, None)? {
            return self.update(proposal, open.number);
        }
        match self.open(proposal) {
            // The forge refuses a second one, which is how a slow first one shows.
            Err(error) if error.code == Code::ForgeRejected => match self.find(proposal, None)? {
                Some(open) => self.update(proposal, open.number),
                None => Err(error),
            },
            opened => opened,
        }
    }
}

pub(super) fn archived(repository: &str) -> Error {
    Error::failed(Code::ForgeDenied, format!("{repository} is archived, so it takes no push"))
        .hint("unarchive it, or name another remote with `--remote`")
}

pub(super) fn read_only(repository: &str) -> Error {
    Error::failed(Code::ForgeDenied, format!("the token's user may read {repository}, and not write to it"))
        .hint("use a token that may push; or fork it, add the fork as a remote, and name that with `--remote`")
}
