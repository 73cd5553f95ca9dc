//! Finds the forge from a remote's URL, which is the user's own setting and no file of the repository.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Deserialize;

use super::address::Address;
use super::kind::Kind;
use super::sites::Sites;
use super::{Forge, Identity, Installation};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::env;
use crate::host::git::Remote;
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

/// The ways in which one remote can be written.
struct Spellings<'a> {
    /// As git uses it, after any `insteadOf`.
    used: &'a str,
    /// That, with the host that an SSH alias stands for.
    unaliased: Option<String>,
    /// As the user wrote it.
    typed: &'a str,
}

impl Spellings<'_> {
    fn all(&self) -> impl Iterator<Item = &str> {
        [Some(self.used), self.unaliased.as_deref(), Some(self.typed)].into_iter().flatten()
    }

    /// The address that tells most of the forge. `None` for a folder.
    fn address(&self, sites: Sites<'_>) -> Option<Address> {
        let is_known = |address: &Address| sites.recognise(address).is_some();
        let used = Address::of_remote(self.used);
        let unaliased = self.unaliased.as_deref().and_then(Address::of_remote);
        if let Some(known) = used.iter().chain(&unaliased).find(|address| is_known(address)) {
            return Some(known.clone());
        }
        // `insteadOf` may lead to a mirror or a proxy. With a token for Gitea, that is taken to be the forge.
        let may_be_gitea = used.as_ref().is_some_and(|used| {
            let variables = sites.of_kind(Kind::Gitea, used, None).token_variables;
            variables.iter().any(|name| (sites.variable)(name).is_some())
        });
        if let Some(typed) = Address::of_remote(self.typed).filter(|typed| is_known(typed) && !may_be_gitea) {
            return Some(typed);
        }
        // A full name for which SSH has another address, such as a number, is still the one that serves the pages.
        let used = used?;
        let is_nickname = |real: &Address| !used.host.contains('.') || used.host.contains(&real.host);
        Some(unaliased.filter(is_nickname).unwrap_or(used))
    }
}

impl Forge {
    /// The forge of a remote. `None` for a remote that is a folder, which has no pull requests.
    pub fn locate(
        remote: &Remote,
        policy: &[Overrides],
        installation: Option<Arc<Installation>>,
    ) -> Result<Option<Self>> {
        let spellings = Spellings { used: &remote.url, unaliased: unaliased(remote), typed: &remote.typed_url };
        Self::locate_among(Sites { variable: &env::var }, &spellings, policy, installation)
    }

    fn locate_among(
        sites: Sites<'_>,
        spellings: &Spellings<'_>,
        policy: &[Overrides],
        installation: Option<Arc<Installation>>,
    ) -> Result<Option<Self>> {
        let given = policy.iter().find(|forge| spellings.all().any(|url| url.starts_with(&forge.remote)));
        let given = given.cloned().unwrap_or_default();
        let given_api = installation.as_ref().map(|installation| installation.app.api.clone()).or(given.api);
        let address = match spellings.address(sites) {
            Some(address) => address,
            None if given_api.is_some() => Address::of_remote(spellings.typed).unwrap_or_default(),
            None => return Ok(None),
        };
        let known = sites.recognise(&address);
        let kind = given.kind.or(installation.is_some().then_some(Kind::Github));
        let kind = kind.or(known.as_ref().map(|site| site.kind));
        let kind = kind.or(given_api.as_ref().filter(|api| api.as_str().ends_with("/api/v4")).map(|_| Kind::Gitlab));
        let is_guess = kind.is_none() && given_api.is_none() && given.token_env.is_none();
        let kind = kind.unwrap_or(Kind::Gitea);
        let site = known.filter(|site| site.kind == kind).unwrap_or_else(|| {
            sites.of_kind(kind, &address, given_api.as_ref().and_then(|api| Address::of_site(api.as_str())).as_ref())
        });
        let api = match given_api {
            Some(api) => api,
            None => Url::try_from(site.api).map_err(unclear)?,
        };
        let repository = given.repository.unwrap_or_else(|| repository_at(&address, kind, &api));
        if !kind.names_a_repository(&repository) {
            return Err(unclear("the remote's URL names no `owner/name`".into()));
        }
        let token_variables = match given.token_env {
            Some(name) => vec![name],
            None => site.token_variables.into_iter().map(str::to_owned).collect(),
        };
        let identity = if is_guess { Identity::Guessed(OnceLock::new()) } else { Identity::Known };
        Ok(Some(Self { kind, identity, api, repository, token_variables, installation }))
    }

    /// Where git can read another repository of this forge: the remote `upstream`, unless that is some other
    /// repository, else the remote's own URL with that name in it.
    pub fn remote_for(&self, repository: &str, remote: &Remote) -> Result<Option<Remote>> {
        let is_it = |upstream: &Remote| {
            Address::of_remote(&upstream.typed_url)
                .is_none_or(|address| address.path.to_lowercase().ends_with(&repository.to_lowercase()))
        };
        if let Some(upstream) = remote.sibling("upstream")?.filter(is_it) {
            return Ok(Some(upstream));
        }
        let own_name = self.repository.to_ascii_lowercase();
        for url in [&remote.typed_url, &remote.url] {
            if let Some(start) = url.to_ascii_lowercase().rfind(&own_name) {
                let url = format!("{}{repository}{}", &url[..start], &url[start + own_name.len()..]);
                return remote.elsewhere(repository, &url).map(Some);
            }
        }
        Ok(None)
    }
}

/// The URL of an SSH remote with the host that SSH would really call, if that is another.
fn unaliased(remote: &Remote) -> Option<String> {
    let address = Address::of_remote(&remote.url).filter(|address| address.scheme.is_none())?;
    let after_login = remote.url.find('@').or(remote.url.find("://")).unwrap_or(0);
    let start = after_login + remote.url[after_login..].to_ascii_lowercase().find(&address.host)?;
    let place = start..start + address.host.len();
    // SSH matches an alias in the case in which it is written.
    let host = remote.ssh.real_host(&remote.url[place.clone()]).filter(|host| *host != address.host)?;
    let mut url = remote.url.clone();
    url.replace_range(place, &host);
    Some(url)
}

/// The repository's name in an address. Only GitLab has groups within groups.
fn repository_at(address: &Address, kind: Kind, api: &Url) -> String {
    if kind != Kind::Gitlab {
        return address.folder_and_repository().1.to_owned();
    }
    let api_path = Address::of_site(api.as_str()).unwrap_or_default().path;
    let folder = api_path.strip_suffix("api/v4").filter(|_| address.scheme.is_some()).unwrap_or_default();
    address.path.strip_prefix(folder).unwrap_or(&address.path).to_owned()
}

fn unclear(why: String) -> Error {
    Error::usage(Code::NoForge, why).hint("describe it under `[[forge]]` in host policy: `kind`, `api`, `repository`")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The API, the repository and the tokens' variables, in an environment of `NAME=value` words.
    fn found_in(environment: &str, spellings: &Spellings<'_>, policy: &str) -> String {
        let variable = |name: &str| {
            environment.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        };
        let policy = [toml::from_str(policy).unwrap()];
        match Forge::locate_among(Sites { variable: &variable }, spellings, &policy, None) {
            Ok(Some(forge)) => {
                format!("{} {} {}", forge.api.as_str(), forge.repository, forge.token_variables.join(","))
            }
            Ok(None) => "a folder".into(),
            Err(error) => error.code.to_string(),
        }
    }

    fn found(environment: &str, url: &str) -> String {
        found_in(environment, &Spellings { used: url, unaliased: None, typed: url }, "")
    }

    const GITHUB: &str = "https://api.github.com a/b GH_TOKEN,GITHUB_TOKEN";
    const GITLAB: &str = "GITLAB_TOKEN,GITLAB_ACCESS_TOKEN";
    const GITEA: &str = "GITEA_TOKEN,FORGEJO_TOKEN";

    #[test]
    fn each_form_of_remote_leads_to_its_forge_and_to_that_forge_s_token_alone() {
        for remote in ["git@github.com:a/b.git", "https://me:pw@GitHub.com/a/b/", "ssh://git@ssh.github.com:443/a/b"] {
            assert_eq!(found("", remote), GITHUB);
        }
        for remote in ["git@gitlab.com:a/b/c.git", "https://gitlab.com/a/b/c", "ssh://altssh.gitlab.com:443/a/b/c"] {
            assert_eq!(found("", remote), format!("https://gitlab.com/api/v4 a/b/c {GITLAB}"));
        }
        assert_eq!(found("", "acme@acme.ghe.com:a/b.git"), "https://api.acme.ghe.com a/b GH_TOKEN,GITHUB_TOKEN");
        assert_eq!(found("", "https://x.example/git/a/b"), format!("https://x.example/git/api/v1 a/b {GITEA}"));
        assert_eq!(found("", "http://x.example/a/b"), "no-forge");
        for folder in ["/srv/a:b/c.git", "../c.git", "file:///srv/c.git"] {
            assert_eq!(found("", folder), "a folder");
        }
    }

    #[test]
    fn a_host_that_a_variable_names_gets_the_token_that_goes_with_that_variable() {
        assert_eq!(
            found("GH_HOST=X.example:8443", "git@x.example:a/b"),
            "https://x.example:8443/api/v3 a/b GH_ENTERPRISE_TOKEN,GITHUB_ENTERPRISE_TOKEN"
        );
        for remote in ["https://x.example/lab/a/b/c.git", "ssh://git@x.example:2222/a/b/c.git"] {
            let expected = format!("https://x.example/lab/api/v4 a/b/c {GITLAB}");
            assert_eq!(found("GITLAB_HOST=https://x.example/lab/", remote), expected);
        }
        let job =
            "CI_SERVER_URL=https://x.example CI_API_V4_URL=https://x.example/api/v4 CI_SERVER_SHELL_SSH_HOST=s.example";
        for remote in ["https://gitlab-ci-token:pw@x.example/a/b.git", "git@s.example:a/b.git"] {
            assert_eq!(found(job, remote), format!("https://x.example/api/v4 a/b {GITLAB}"));
        }
    }

    #[test]
    fn no_host_gets_a_token_that_is_meant_for_another() {
        for environment in ["GITLAB_HOST=x.example", "CI_SERVER_HOST=x.example"] {
            assert_eq!(found(environment, "git@gitlab.com:a/b"), "https://gitlab.com/api/v4 a/b ");
        }
        assert_eq!(found("GH_HOST=x.example", "git@github.com:a/b"), GITHUB);
        let workflow = "GITHUB_SERVER_URL=https://x.example GITHUB_API_URL=https://x.example/api/v3";
        assert_eq!(found(workflow, "git@github.com:a/b"), "https://api.github.com a/b GH_TOKEN");
        for host in ["github.com.y.example", "yghe.com", "gitlab.com@y.example", "x.example:8443", "y.x.example"] {
            let found = found("GH_HOST=x.example GITLAB_HOST=x.example", &format!("https://{host}/a/b"));
            assert!(found.ends_with(GITEA), "{found}");
        }
    }

    #[test]
    fn an_alias_or_a_rewritten_url_leads_to_the_forge_that_it_stands_for() {
        let through = |used, real: &str| {
            found_in("", &Spellings { used, unaliased: Some(format!("git@{real}:a/b")), typed: used }, "")
        };
        assert_eq!(through("git@work:a/b", "github.com"), GITHUB);
        assert_eq!(through("git@github.com:a/b", "10.0.0.5"), GITHUB);
        for (used, real) in [("git@tea:a/b", "x.example"), ("git@x.example:a/b", "10.0.0.5")] {
            assert_eq!(through(used, real), format!("https://x.example/api/v1 a/b {GITEA}"));
        }
        let mirrored = Spellings { used: "https://x.example/a/b", unaliased: None, typed: "https://github.com/a/b" };
        assert_eq!(found_in("", &mirrored, ""), GITHUB);
        assert_eq!(found_in("GITEA_TOKEN=t", &mirrored, ""), format!("https://x.example/api/v1 a/b {GITEA}"));
        let aliased = Spellings { used: "work:a/b/c", unaliased: Some("x.example:a/b/c".into()), typed: "w:a/b/c" };
        let policy = "remote = 'x.example:'\nkind = 'gitlab'";
        assert_eq!(found_in("", &aliased, policy), format!("https://x.example/api/v4 a/b/c {GITLAB}"));
    }
}
