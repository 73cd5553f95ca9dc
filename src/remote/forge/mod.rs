//! The forge behind a git remote: GitHub, GitLab, or Gitea and Forgejo, whose API follows GitHub's.

mod address;
mod app;
mod client;
mod github;
mod gitlab;
mod kind;
mod locate;
mod pulls;
mod sites;

use std::sync::{Arc, OnceLock};

pub use app::{App, Installation};
use base64::prelude::*;
use client::Client;
use github::Github;
use gitlab::Gitlab;
use kind::Kind;
pub use locate::Overrides;
use pulls::Pulls;
pub use pulls::{Proposal, PullRequest, PullState};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::git::{Authorization, Remote};
use crate::host::http::Url;
use crate::host::{env, mask};

/// The login in the URL that GitLab's CI clones from. Its password is the job's token, which may not push.
const GITLAB_JOB_LOGIN: &str = "gitlab-ci-token:";

/// How sure the kind of a forge is.
enum Identity {
    Known,
    /// Nothing names the host, so it is taken for Gitea. Once it has been asked, this says whether it may be that.
    Guessed(OnceLock<bool>),
}

/// One repository on a forge, and the way to its API.
pub struct Forge {
    kind: Kind,
    identity: Identity,
    api: Url,
    /// The repository's `owner/name`.
    pub repository: String,
    /// The variables that may hold the token, in order.
    pub token_variables: Vec<String>,
    installation: Option<Arc<Installation>>,
}

impl Forge {
    fn client(&self) -> Result<Client<'_>> {
        Ok(Client { kind: self.kind, api: &self.api, token: self.token()? })
    }

    pub fn pulls(&self) -> Result<Box<dyn Pulls + '_>> {
        Ok(match self.kind {
            Kind::Gitlab => Box::new(Gitlab { client: self.client()?, project: &self.repository }),
            Kind::Github | Kind::Gitea => Box::new(self.as_github()?),
        })
    }

    /// The calls that answer a webhook, which only a forge with GitHub's API sends.
    pub fn as_github(&self) -> Result<Github<'_>> {
        Ok(Github { client: self.client()?, repository: &self.repository })
    }

    /// The variable that the token is read from.
    pub fn token_variable(&self) -> Option<&String> {
        self.token_variables.iter().find(|name| env::var(name).is_some())
    }

    /// The installation's token, else the one in the environment.
    pub fn token(&self) -> Result<String> {
        if let Some(installation) = &self.installation {
            return installation.token(&self.repository).inspect(|token| mask::learn(token));
        }
        let token = self.token_variables.iter().find_map(|name| mask::secret_variable(name));
        let token = token.ok_or_else(|| self.no_token())?;
        if let Identity::Guessed(may_be_gitea) = &self.identity
            && !may_be_gitea.get_or_init(|| client::may_be_gitea(&self.api))
        {
            return Err(self.no_token());
        }
        Ok(token.trim().to_owned())
    }

    fn no_token(&self) -> Error {
        let host = self.api.host();
        let refused = |why: String| Error::refused(Code::NoToken, why);
        if matches!(self.identity, Identity::Guessed(_)) {
            let site = self.api.as_str().split('/').nth(2).unwrap_or(&host);
            return refused(format!("there is no token for {host}, and nothing says which forge that is")).hint(
                format!(
                    "for GitLab, set GITLAB_HOST={site} and GITLAB_TOKEN; for GitHub Enterprise, GH_HOST={site} and \
                 GH_ENTERPRISE_TOKEN; for Gitea or Forgejo, GITEA_TOKEN; or describe it under `[[forge]]` in host \
                 policy. On any other forge, `--claim REMOTE` in place of `--publish` pushes the branch alone"
                ),
            );
        }
        let names = self.token_variables.join(" or ");
        let hint = match self.kind {
            _ if names.is_empty() => format!(
                "GITLAB_TOKEN is for the host that GITLAB_HOST or the job names: set GITLAB_HOST={host} with that \
                 host's token, or give `token_env` under `[[forge]]` in host policy"
            ),
            Kind::Gitlab => format!("set {names} to one with the scope `api`; CI_JOB_TOKEN cannot open merge requests"),
            Kind::Github | Kind::Gitea => format!("set {names} to one that may push and open pull requests"),
        };
        refused(format!("there is no token for {host}")).hint(hint)
    }

    /// Whether the token is an App's, or that of the repository's own CI, and so reaches no other repository.
    pub fn is_confined_to_its_repository(&self) -> bool {
        let mut running_for = ["GITHUB_REPOSITORY", "CI_PROJECT_PATH"].into_iter().filter_map(env::var);
        self.installation.is_some() || running_for.any(|name| name.eq_ignore_ascii_case(&self.repository))
    }

    /// Lets git use the token too, if the remote is this forge over HTTPS.
    pub fn authorise(&self, remote: &Remote) -> Remote {
        let mut remote = remote.clone();
        remote.authorization = None;
        // With no token, git still has its own credentials.
        if let Some(url) = self.served_url(&remote.url)
            && let Ok(token) = self.token()
        {
            let user = if self.kind == Kind::Gitlab { "oauth2" } else { "x-access-token" };
            let login = BASE64_STANDARD.encode(format!("{user}:{token}"));
            mask::learn(&login);
            // GitLab serves git only at the URL that ends in `.git`, and redirects the other to it.
            let follows_redirect = self.kind == Kind::Gitlab && !url.as_str().ends_with(".git");
            let header = format!("Authorization: Basic {login}");
            remote.authorization = Some(Authorization { url, header, follows_redirect });
        }
        remote
    }

    /// A remote's URL, if that is on this forge's host, is safe to send a secret to, and has no login of the user's.
    fn served_url(&self, remote_url: &str) -> Option<Url> {
        let (scheme, mut rest) = remote_url.split_once("://")?;
        if rest.starts_with(GITLAB_JOB_LOGIN) {
            rest = rest.split_once('@')?.1;
        }
        let url = Url::try_from(format!("{scheme}://{rest}")).ok()?;
        let api = self.api.host();
        (url.host() == api || Some(url.host().as_str()) == api.strip_prefix("api.")).then_some(url)
    }
}
