//! Finds the forge from a remote's URL, which is the user's own setting and no file of the repository.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Forge, Installation, Kind};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::env;
use crate::host::http::Url;

/// Host policy's word on one forge, for what its remote's URL does not tell.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    /// The start of the remote URLs that this is for. Empty for all.
    #[serde(default)]
    remote: String,
    kind: Option<Kind>,
    api: Option<Url>,
    repository: Option<String>,
    token_env: Option<String>,
}

const GITHUB: &str = "https://github.com";

/// What a remote's URL tells of its forge.
#[derive(Default)]
struct Address<'a> {
    /// The scheme and the host, in lower case.
    site: String,
    /// The folder that the forge is served from, if it is not at the top of its site.
    folder: Option<&'a str>,
    /// The `owner/name` that ends the path.
    repository: Option<String>,
}

impl<'a> Address<'a> {
    /// Reads a remote's URL, or its `host:path`. `None` for a folder.
    fn parse(remote: &'a str) -> Option<Self> {
        let (scheme, rest) = remote.split_once("://").unwrap_or(("", remote));
        let (authority, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
        let host = authority.rsplit('@').next()?;
        if scheme == "file" || host.is_empty() || host.contains('/') {
            return None;
        }
        let site = match scheme {
            "http" | "https" => format!("{scheme}://{host}"),
            _ => format!("https://{}", host.split(':').next()?.trim_start_matches("ssh.")),
        };
        let mut parts = path.trim_matches('/').trim_end_matches(".git").rsplitn(3, '/');
        let name = parts.next()?;
        let repository = parts.next().map(|owner| format!("{owner}/{name}"));
        Some(Self { site: site.to_lowercase(), folder: parts.next(), repository })
    }

    /// The API that a workflow's runner names, if this is the forge that it runs on.
    fn workflow_api(&self) -> Option<String> {
        if env::var("GITHUB_SERVER_URL")? != self.site {
            return None;
        }
        env::var("GITHUB_API_URL")
    }

    fn usual_api(&self, kind: Kind) -> String {
        let site = &self.site;
        match (kind, self.folder) {
            (Kind::Github, _) if site == GITHUB => "https://api.github.com".into(),
            (Kind::Github, _) => format!("{site}/api/v3"),
            (Kind::Gitea, Some(folder)) => format!("{site}/{folder}/api/v1"),
            (Kind::Gitea, None) => format!("{site}/api/v1"),
        }
    }
}

impl Forge {
    /// The forge of a remote's URL. `None` for a remote that is a folder, which has no pull requests.
    pub fn locate(remote: &str, policy: &[Overrides], installation: Option<Arc<Installation>>) -> Result<Option<Self>> {
        let given = policy.iter().find(|forge| remote.starts_with(&forge.remote)).cloned().unwrap_or_default();
        let given_api = installation.as_ref().map(|installation| installation.app.api.clone()).or(given.api);
        let address = match Address::parse(remote) {
            Some(address) => address,
            None if given_api.is_some() => Address::default(),
            None => return Ok(None),
        };
        let repository = given.repository.or(address.repository.clone()).filter(|name| is_owner_and_name(name));
        let repository = repository.ok_or_else(|| unclear("the remote's URL names no `owner/name`".into()))?;
        let workflow_api = address.workflow_api();
        let is_github = address.site == GITHUB
            || installation.is_some()
            || workflow_api.as_ref().is_some_and(|api| !api.ends_with("/api/v1"));
        let kind = given.kind.unwrap_or(if is_github { Kind::Github } else { Kind::Gitea });
        let api = match given_api {
            Some(api) => api,
            None => Url::try_from(workflow_api.unwrap_or_else(|| address.usual_api(kind))).map_err(unclear)?,
        };
        let token_variables = match (given.token_env, kind) {
            (Some(name), _) => vec![name],
            (None, Kind::Github) => vec!["GH_TOKEN".into(), "GITHUB_TOKEN".into()],
            (None, Kind::Gitea) => vec!["GITEA_TOKEN".into(), "FORGEJO_TOKEN".into()],
        };
        Ok(Some(Self { kind, api, repository, token_variables, installation }))
    }
}

fn is_owner_and_name(repository: &str) -> bool {
    let is_word = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    repository.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name))
}

fn unclear(why: String) -> Error {
    Error::usage(Code::NoForge, why).hint("describe it under `[[forge]]` in host policy: `kind`, `api`, `repository`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_remote_leads_to_its_forge_and_to_that_forge_s_token_alone() {
        let found = |remote| {
            let forge = Forge::locate(remote, &[], None).map_err(|error| error.code.to_string())?;
            Ok(forge.map(|forge| format!("{} {} {}", forge.api.as_str(), forge.repository, forge.token_variables[0])))
        };
        for remote in ["git@github.com:a/b.git", "https://me:pw@GitHub.com/a/b/", "ssh://git@ssh.github.com:443/a/b"] {
            assert_eq!(found(remote), Ok(Some("https://api.github.com a/b GH_TOKEN".into())));
        }
        assert_eq!(found("https://x.example/git/a/b"), Ok(Some("https://x.example/git/api/v1 a/b GITEA_TOKEN".into())));
        assert_eq!(found("http://x.example/a/b"), Err("no-forge".to_owned()));
        for folder in ["/srv/a:b/c.git", "../c.git", "file:///srv/c.git"] {
            assert_eq!(found(folder), Ok(None));
        }
    }
}
