//! GitLab's API: projects and merge requests.

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::kind::Kind;
use super::pulls::{self, Proposal, PullRequest, PullState, Pulls, Standing};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::host::http;
use crate::host::http::Method;

/// The lowest role that may push and open a merge request.
const DEVELOPER: u64 = 30;

pub struct Gitlab<'a> {
    pub(super) client: Client<'a>,
    /// The project's path, with all of its groups.
    pub(super) project: &'a str,
}

#[derive(Deserialize)]
struct Project {
    id: u64,
}

#[derive(Deserialize)]
struct MergeRequest {
    /// Its number within the target project.
    iid: u64,
    web_url: String,
    state: String,
    source_branch: String,
    /// `None` once a fork is deleted.
    source_project_id: Option<u64>,
    sha: Option<String>,
}

impl MergeRequest {
    fn state(&self) -> PullState {
        match self.state.as_str() {
            "merged" => PullState::Merged,
            "closed" => PullState::Closed,
            // It is `locked` while it is being merged.
            _ => PullState::Open,
        }
    }
}

impl From<MergeRequest> for PullRequest {
    fn from(request: MergeRequest) -> Self {
        Self { number: request.iid, state: request.state(), url: request.web_url }
    }
}

fn path_of(project: &str) -> String {
    format!("/projects/{}", http::encode(project))
}

/// A description in which no line is a quick action, such as `/merge`, which GitLab would carry out.
fn without_quick_actions(body: &str) -> String {
    let inert = |line: &str| if line.starts_with('/') { format!("\u{200b}{line}") } else { line.to_owned() };
    body.replace('\r', "").split_inclusive('\n').map(inert).collect()
}

impl Gitlab<'_> {
    fn id_of(&self, project: &str) -> Result<u64> {
        Ok(self.client.call::<Project>(Method::GET, &path_of(project), None)?.id)
    }

    /// Where merge requests are listed, which is in the project that they go into.
    fn requests_path(&self, proposal: &Proposal) -> String {
        format!("{}/merge_requests", path_of(proposal.upstream.as_deref().unwrap_or(self.project)))
    }

    /// Whether the token is known to lack the scope that writing needs. Only access tokens can be asked.
    fn lacks_api_scope(&self) -> bool {
        let token = self.client.call::<Value>(Method::GET, "/personal_access_tokens/self", None).unwrap_or_default();
        token["scopes"]
            .as_array()
            .is_some_and(|scopes| scopes.contains(&"read_api".into()) && !scopes.contains(&"api".into()))
    }

    fn obstacle(&self, project: &Value) -> Option<Error> {
        let role = |through: &str| project["permissions"][through]["access_level"].as_u64();
        let denied = |why: String| Error::failed(Code::ForgeDenied, why);
        if project["archived"] == true {
            Some(pulls::archived(self.project))
        } else if role("project_access").max(role("group_access")).is_some_and(|role| role < DEVELOPER) {
            Some(pulls::read_only(self.project))
        } else if project["merge_requests_access_level"] == "disabled" && project["forked_from_project"].is_null() {
            Some(denied(format!("{} takes no merge requests", self.project)).hint("turn them on in its settings"))
        } else if self.lacks_api_scope() {
            Some(denied("the token can only read GitLab's API".into()).hint("use one with the scope `api`"))
        } else {
            None
        }
    }
}

impl Pulls for Gitlab<'_> {
    fn standing(&self) -> Result<Standing> {
        let project: Value = self.client.call(Method::GET, &path_of(self.project), None)?;
        let parent = project["forked_from_project"]["path_with_namespace"].as_str();
        let parent = parent.filter(|name| Kind::Gitlab.names_a_repository(name)).map(str::to_owned);
        Ok(Standing { parent, obstacle: self.obstacle(&project) })
    }

    fn get(&self, proposal: &Proposal, number: u64) -> Result<PullRequest> {
        let path = format!("{}/{number}", self.requests_path(proposal));
        self.client.call::<MergeRequest>(Method::GET, &path, None).map(Into::into)
    }

    fn find(&self, proposal: &Proposal, or_ended_at: Option<&CommitId>) -> Result<Option<PullRequest>> {
        let source = self.id_of(self.project)?;
        let branch = proposal.branch.as_str();
        let state = if or_ended_at.is_some() { "all" } else { "opened" };
        let query = format!("state={state}&source_branch={}&per_page=100", http::encode(branch));
        let is_wanted = |request: &MergeRequest| {
            let ended_there = or_ended_at.is_some_and(|commit| request.sha.as_deref() == Some(commit.as_str()));
            let is_ours = request.source_project_id == Some(source) && request.source_branch == branch;
            is_ours && (request.state() == PullState::Open || ended_there)
        };
        Ok(self.client.find(&format!("{}?{query}", self.requests_path(proposal)), is_wanted)?.map(Into::into))
    }

    fn open(&self, proposal: &Proposal) -> Result<PullRequest> {
        let Proposal { branch, target, title, body, upstream } = proposal;
        let description = without_quick_actions(body);
        let mut new =
            json!({"source_branch": branch, "target_branch": target, "title": title, "description": description});
        if let Some(upstream) = upstream {
            new["target_project_id"] = self.id_of(upstream)?.into();
        }
        // It is opened from the project that has the branch.
        let path = format!("{}/merge_requests", path_of(self.project));
        self.client.call::<MergeRequest>(Method::POST, &path, Some(&new)).map(Into::into)
    }

    fn update(&self, proposal: &Proposal, number: u64) -> Result<PullRequest> {
        let path = format!("{}/{number}", self.requests_path(proposal));
        let change = json!({"title": proposal.title, "description": without_quick_actions(&proposal.body)});
        self.client.call::<MergeRequest>(Method::PUT, &path, Some(&change)).map(Into::into)
    }
}
