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
use crate::host::env;
use crate::host::git::Remote;
use crate::host::http::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Github,
    #[serde(alias = "forgejo")]
    Gitea,
}

pub struct Forge {
    kind: Kind,
    api: Url,
    /// `owner/name`.
    pub repository: String,
    /// Those that may hold the token, in order.
    pub token_variables: Vec<String>,
    installation: Option<Arc<Installation>>,
}

impl Forge {
    /// The variable that the token is read from.
    pub fn token_variable(&self) -> Option<&String> {
        self.token_variables.iter().find(|name| env::var(name).is_some())
    }

    pub fn token(&self) -> Result<String> {
        if let Some(installation) = &self.installation {
            return installation.token(&self.repository);
        }
        self.token_variable().and_then(|name| env::var(name)).map(|token| token.trim().to_owned()).ok_or_else(|| {
            Error::refused(Code::NoToken, format!("there is no token for {}", self.api.host()))
                .hint(format!("set {} to one that may push and open pull requests", self.token_variables.join(" or ")))
        })
    }

    /// Lets git use the token too, if the remote is this forge over HTTPS.
    pub fn authorise(&self, remote: &Remote) -> Remote {
        let api = self.api.host();
        let is_its = |url: Url| url.host() == api || Some(url.host().as_str()) == api.strip_prefix("api.");
        let token = Url::try_from(remote.url.clone()).is_ok_and(is_its).then(|| self.token().ok()).flatten();
        let basic =
            |token| format!("Authorization: Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}")));
        let mut remote = remote.clone();
        remote.authorization = token.map(basic);
        remote
    }
}
