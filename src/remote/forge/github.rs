//! GitHub's API, which Gitea and Forgejo follow: pull requests, comments, and who may write.

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::kind::Kind;
use super::pulls::{self, Proposal, PullRequest, PullState, Pulls, Standing};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId};
use crate::host::http;
use crate::host::http::Method;

/// How the token of an App or of a workflow begins. It has no user, so a repository's `permissions` say nothing of it.
const APP_TOKEN: &str = "ghs_";

pub struct Github<'a> {
    pub(super) client: Client<'a>,
    pub(super) repository: &'a str,
}

/// A pull request as the API describes it.
#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    head: Value,
}

impl Pull {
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

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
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

fn owner_of(repository: &str) -> &str {
    repository.split('/').next().unwrap_or_default()
}

impl Github<'_> {
    fn path(&self, below: &str) -> String {
        format!("/repos/{}{below}", self.repository)
    }

    fn pulls_path(&self, proposal: &Proposal) -> String {
        format!("/repos/{}/pulls", proposal.upstream.as_deref().unwrap_or(self.repository))
    }

    /// The branch with its owner, which is how one in a fork is named.
    fn head(&self, proposal: &Proposal) -> String {
        format!("{}:{}", owner_of(self.repository), proposal.branch)
    }

    pub fn comment(&self, number: u64, body: &str) -> Result<()> {
        let path = self.path(&format!("/issues/{number}/comments"));
        self.client.call::<Value>(Method::POST, &path, Some(&json!({"body": body}))).map(drop)
    }

    pub fn may_write(&self, login: &str) -> Result<bool> {
        let path = self.path(&format!("/collaborators/{}/permission", http::encode(login)));
        match self.client.call::<Value>(Method::GET, &path, None) {
            Err(error) if error.code == Code::ForgeNotFound => Ok(false),
            answer => Ok(matches!(answer?["permission"].as_str(), Some("owner" | "admin" | "write"))),
        }
    }
}

impl Pulls for Github<'_> {
    fn standing(&self) -> Result<Standing> {
        let found: Value = self.client.call(Method::GET, &self.path(""), None)?;
        // Gitea lets someone who only reads open a pull request from a branch that a deploy key pushed.
        let needs_to_write = self.client.kind == Kind::Github && !self.client.token.starts_with(APP_TOKEN);
        let obstacle = if found["archived"] == true {
            Some(pulls::archived(self.repository))
        } else if needs_to_write && found["permissions"]["push"] == false {
            Some(pulls::read_only(self.repository))
        } else {
            None
        };
        let parent = found["parent"]["full_name"].as_str().filter(|name| self.client.kind.names_a_repository(name));
        Ok(Standing { parent: parent.map(str::to_owned), obstacle })
    }

    fn get(&self, proposal: &Proposal, number: u64) -> Result<PullRequest> {
        let path = format!("{}/{number}", self.pulls_path(proposal));
        self.client.call::<Pull>(Method::GET, &path, None).map(Into::into)
    }

    fn find(&self, proposal: &Proposal, or_ended_at: Option<&CommitId>) -> Result<Option<PullRequest>> {
        let query = match self.client.kind {
            Kind::Github => format!("per_page=100&head={}", http::encode(&self.head(proposal))),
            _ => "limit=50".into(),
        };
        let state = if or_ended_at.is_some() { "all" } else { "open" };
        let path = format!("{}?state={state}&{query}", self.pulls_path(proposal));
        let is_wanted = |pull: &Pull| pull.matches(self.repository, &proposal.branch, or_ended_at);
        Ok(self.client.find(&path, is_wanted)?.map(Into::into))
    }

    fn open(&self, proposal: &Proposal) -> Result<PullRequest> {
        let Proposal { branch, target, title, body, upstream } = proposal;
        let mut new = json!({"title": title, "body": body, "head": branch, "base": target});
        if let Some(upstream) = upstream {
            new["head"] = self.head(proposal).into();
            if owner_of(upstream).eq_ignore_ascii_case(owner_of(self.repository)) {
                new["head_repo"] = self.repository.into();
            }
        }
        self.client.call::<Pull>(Method::POST, &self.pulls_path(proposal), Some(&new)).map(Into::into)
    }

    fn update(&self, proposal: &Proposal, number: u64) -> Result<PullRequest> {
        let path = format!("{}/{number}", self.pulls_path(proposal));
        let change = json!({"title": proposal.title, "body": proposal.body});
        self.client.call::<Pull>(Method::PATCH, &path, Some(&change)).map(Into::into)
    }
}
