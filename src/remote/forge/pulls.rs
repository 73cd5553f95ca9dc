//! Pull requests, comments, and who may write.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::Client;
use super::{Forge, Kind};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId};
use crate::host::http;
use crate::host::http::Method;

/// What a pull request is to say, and between which branches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub branch: BranchName,
    pub target: BranchName,
    pub title: String,
    pub body: String,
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

/// A pull request as the forge's API describes it.
#[derive(Deserialize)]
struct ForgePull {
    number: u64,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    head: Value,
}

impl ForgePull {
    fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// Whether it comes from this repository, and is open on the branch or ended at the commit.
    fn matches(&self, repository: &str, branch: &BranchName, or_ended_at: Option<&CommitId>) -> bool {
        let source = self.head["repo"]["full_name"].as_str();
        if !source.is_some_and(|name| name.eq_ignore_ascii_case(repository)) {
            return false;
        }
        if self.is_open() {
            self.head["ref"] == branch.as_str()
        } else {
            self.head["sha"].as_str() == or_ended_at.map(CommitId::as_str)
        }
    }
}

impl From<ForgePull> for PullRequest {
    fn from(pull: ForgePull) -> Self {
        let state = if pull.merged_at.is_some() {
            PullState::Merged
        } else if pull.is_open() {
            PullState::Open
        } else {
            PullState::Closed
        };
        Self { number: pull.number, url: pull.html_url, state }
    }
}

impl Forge {
    fn client(&self) -> Result<Client<'_>> {
        Ok(Client { api: &self.api, token: self.token()? })
    }

    fn path(&self, below: &str) -> String {
        format!("/repos/{}{below}", self.repository)
    }

    /// Fails unless the token can see the repository.
    pub fn require_access(&self) -> Result<()> {
        self.client()?.call::<Value>(Method::GET, &self.path(""), None).map(drop)
    }

    pub fn pull(&self, number: u64) -> Result<PullRequest> {
        self.client()?.call::<ForgePull>(Method::GET, &self.path(&format!("/pulls/{number}")), None).map(Into::into)
    }

    /// The open pull request from a branch of this repository. With a commit, also one that ended there.
    pub fn find_pull(&self, branch: &BranchName, or_ended_at: Option<&CommitId>) -> Result<Option<PullRequest>> {
        let owner = self.repository.split('/').next().unwrap_or_default();
        let query = match self.kind {
            Kind::Github => format!("per_page=100&head={}", http::encode(&format!("{owner}:{branch}"))),
            Kind::Gitea => "limit=50".into(),
        };
        let state = if or_ended_at.is_some() { "all" } else { "open" };
        let path = self.path(&format!("/pulls?state={state}&{query}"));
        let found =
            self.client()?.find(&path, |pull: &ForgePull| pull.matches(&self.repository, branch, or_ended_at))?;
        Ok(found.map(Into::into))
    }

    /// Updates the branch's open pull request, else opens one.
    pub fn propose(&self, proposal: &Proposal) -> Result<PullRequest> {
        let Proposal { branch, target, title, body } = proposal;
        if let Some(open) = self.find_pull(branch, None)? {
            return self.update_pull(open.number, proposal);
        }
        let new = json!({"title": title, "body": body, "head": branch, "base": target});
        match self.client()?.call::<ForgePull>(Method::POST, &self.path("/pulls"), Some(&new)) {
            // The forge refuses a second one, which is how a slow first one shows.
            Err(error) if error.code == Code::ForgeRejected => match self.find_pull(branch, None)? {
                Some(open) => self.update_pull(open.number, proposal),
                None => Err(error),
            },
            opened => opened.map(Into::into),
        }
    }

    fn update_pull(&self, number: u64, proposal: &Proposal) -> Result<PullRequest> {
        let path = self.path(&format!("/pulls/{number}"));
        let change = json!({"title": proposal.title, "body": proposal.body});
        self.client()?.call::<ForgePull>(Method::PATCH, &path, Some(&change)).map(Into::into)
    }

    pub fn comment(&self, number: u64, body: &str) -> Result<()> {
        let path = self.path(&format!("/issues/{number}/comments"));
        self.client()?.call::<Value>(Method::POST, &path, Some(&json!({"body": body}))).map(drop)
    }

    pub fn may_write(&self, login: &str) -> Result<bool> {
        let path = self.path(&format!("/collaborators/{}/permission", http::encode(login)));
        match self.client()?.call::<Value>(Method::GET, &path, None) {
            Err(error) if error.code == Code::ForgeNotFound => Ok(false),
            answer => Ok(matches!(answer?["permission"].as_str(), Some("owner" | "admin" | "write"))),
        }
    }
}
