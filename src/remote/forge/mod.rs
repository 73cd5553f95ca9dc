//! The forge behind a git remote: GitHub, or Gitea and Forgejo, whose API follows it.

mod app;
mod client;
mod locate;
mod pulls;

use std::sync::Arc;

pub use app::{App, Installation};
use base64::prelude::*;
pub use locate::Overrides;
pub use pulls::{Proposal, PullRequest, PullState};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::git::Remote;
use crate::host::http::Url;
use crate::host::{env, mask};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Github,
    #[serde(alias = "forgejo")]
    Gitea,
}

/// One repository on a forge, and the way to its API.
pub struct Forge {
    kind: Kind,
    api: Url,
    /// The repository's `owner/name`.
    pub repository: String,
    /// The variables that may hold the token, in order.
    pub token_variables: Vec<String>,
    installation: Option<Arc<Installation>>,
}

impl Forge {
    /// The variable that the token is read from.
    pub fn token_variable(&self) -> Option<&String> {
        self.token_variables.iter().find(|name| env::var(name).is_some())
    }

    /// The installation's token, else the one in the environment.
    pub fn token(&self) -> Result<String> {
        if let Some(installation) = &self.installation {
            return installation.token(&self.repository).inspect(|token| mask::learn(token));
        }
        match self.token_variables.iter().find_map(|name| mask::secret_variable(name)) {
            Some(token) => Ok(token.trim().to_owned()),
            None => Err(Error::refused(Code::NoToken, format!("there is no token for {}", self.api.host())).hint(
                format!("set {} to one that may push and open pull requests", self.token_variables.join(" or ")),
            )),
        }
    }

    /// Lets git use the token too, if the remote is this forge over HTTPS.
    pub fn authorise(&self, remote: &Remote) -> Remote {
        let mut remote = remote.clone();
        remote.authorization = None;
        // With no token, git still has its own credentials.
        if self.serves(&remote.url)
            && let Ok(token) = self.token()
        {
            let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
            mask::learn(&login);
            remote.authorization = Some(format!("Authorization: Basic {login}"));
        }
        remote
    }

    /// Whether a remote's URL is on this forge's host, and safe to send a secret to.
    fn serves(&self, remote_url: &str) -> bool {
        let Ok(url) = Url::try_from(remote_url.to_owned()) else { return false };
        let api = self.api.host();
        url.host() == api || Some(url.host().as_str()) == api.strip_prefix("api.")
    }
}
