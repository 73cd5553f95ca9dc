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

#[derive(Deserialize)]
struct ForgePull {
    number: u64,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    head: Value,
}

impl From<ForgePull> for PullRequest {
    fn from(ForgePull { number, html_url, state, merged_at, .. }: ForgePull) -> Self {
        let unmerged = if state == "open" { PullState::Open } else { PullState::Closed };
        Self { number, url: html_url, state: merged_at.map_or(unmerged, |_| PullState::Merged) }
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

    /// The open one from a branch of this repository. With a commit, also one that ended there.
    pub fn find_pull(&self, branch: &BranchName, or_ended_at: Option<&CommitId>) -> Result<Option<PullRequest>> {
        let owner = self.repository.split('/').next().unwrap_or_default();
        let query = match self.kind {
            Kind::Github => format!("per_page=100&head={}", http::encode(&format!("{owner}:{branch}"))),
            Kind::Gitea => "limit=50".into(),
        };
        let is_it = |ForgePull { head, state, .. }: &ForgePull| {
            let is_ours =
                head["repo"]["full_name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(&self.repository));
            is_ours
                && if state == "open" {
                    head["ref"] == branch.as_str()
                } else {
                    head["sha"].as_str() == or_ended_at.map(CommitId::as_str)
                }
        };
        let state = if or_ended_at.is_some() { "all" } else { "open" };
        Ok(self.client()?.find(&self.path(&format!("/pulls?state={state}&{query}")), is_it)?.map(Into::into))
    }

    /// Updates the branch's open pull request, else opens one.
    pub fn propose(&self, Proposal { branch, target, title, body }: &Proposal) -> Result<PullRequest> {
        let update = |open: PullRequest| {
            let (path, change) = (self.path(&format!("/pulls/{}", open.number)), json!({"title": title, "body": body}));
            self.client()?.call::<ForgePull>(Method::PATCH, &path, Some(&change)).map(Into::into)
        };
        if let Some(open) = self.find_pull(branch, None)? {
            return update(open);
        }
        let new = json!({"title": title, "body": body, "head": branch, "base": target});
        match self.client()?.call::<ForgePull>(Method::POST, &self.path("/pulls"), Some(&new)) {
            // The forge refuses a second one, which is how a slow first one shows.
            Err(error) if error.code == Code::ForgeRejected => self.find_pull(branch, None)?.map_or(Err(error), update),
            opened => opened.map(Into::into),
        }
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
