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

/// The site, and the path below it. `None` for a folder.
fn split(remote: &str) -> Option<(String, &str)> {
    let (scheme, rest) = remote.split_once("://").unwrap_or(("", remote));
    let (authority, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
    let host =
        authority.rsplit('@').next().filter(|host| scheme != "file" && !host.is_empty() && !host.contains('/'))?;
    let site = match scheme {
        "http" | "https" => format!("{scheme}://{host}"),
        _ => format!("https://{}", host.split(':').next()?.trim_start_matches("ssh.")),
    };
    Some((site.to_lowercase(), path.trim_matches('/').trim_end_matches(".git")))
}

impl Forge {
    /// `None` for a remote that is a folder, which has no pull requests.
    pub fn locate(remote: &str, policy: &[Overrides], installation: Option<Arc<Installation>>) -> Result<Option<Self>> {
        let given = policy.iter().find(|forge| remote.starts_with(&forge.remote)).cloned().unwrap_or_default();
        let given_api = installation.as_ref().map(|installation| installation.app.api.clone()).or(given.api);
        let Some((site, path)) = split(remote).or(given_api.as_ref().map(|_| Default::default())) else {
            return Ok(None);
        };
        let unclear = |why: String| {
            Error::usage(Code::NoForge, why)
                .hint("describe it under `[[forge]]` in host policy: `kind`, `api`, `repository`")
        };
        let parts: Vec<&str> = path.rsplitn(3, '/').collect();
        let found = if let [name, owner, ..] = parts[..] { Some(format!("{owner}/{name}")) } else { None };
        let is_sound = |name: &String| {
            let is_word = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            name.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name))
        };
        let repository = given.repository.or(found).filter(is_sound);
        let repository = repository.ok_or_else(|| unclear("the remote's URL names no `owner/name`".into()))?;
        // In a workflow, the runner says where its own forge's API is.
        let own_api = env::var("GITHUB_API_URL").filter(|_| env::var("GITHUB_SERVER_URL").as_ref() == Some(&site));
        let is_github = site == "https://github.com" || installation.is_some();
        let is_github = is_github || own_api.as_ref().is_some_and(|api| !api.ends_with("/api/v1"));
        let kind = given.kind.unwrap_or(if is_github { Kind::Github } else { Kind::Gitea });
        let usual_api = match (kind, parts.get(2)) {
            (Kind::Github, _) if site == "https://github.com" => "https://api.github.com".into(),
            (Kind::Github, _) => format!("{site}/api/v3"),
            (Kind::Gitea, Some(folder)) => format!("{site}/{folder}/api/v1"),
            (Kind::Gitea, None) => format!("{site}/api/v1"),
        };
        let api = given_api.map_or_else(|| Url::try_from(own_api.unwrap_or(usual_api)).map_err(unclear), Ok)?;
        let usual = if kind == Kind::Github { ["GH_TOKEN", "GITHUB_TOKEN"] } else { ["GITEA_TOKEN", "FORGEJO_TOKEN"] };
        let token_variables = given.token_env.map_or_else(|| usual.map(String::from).into(), |name| vec![name]);
        Ok(Some(Self { kind, api, repository, token_variables, installation }))
    }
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
