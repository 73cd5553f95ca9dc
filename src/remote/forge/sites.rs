//! Which forge a host is, and which variables hold a token that is meant for it.
//!
//! The variables are those of `gh`, of `glab`, and of each forge's own CI.

use super::address::Address;
use super::kind::Kind;

const GITHUB_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GITLAB_TOKENS: [&str; 2] = ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
const GITEA_TOKENS: [&str; 2] = ["GITEA_TOKEN", "FORGEJO_TOKEN"];

const GITLAB_HOST: [&str; 3] = ["GITLAB_HOST", "GITLAB_URI", "GL_HOST"];
const GITLAB_CI_HOST: [&str; 2] = ["CI_SERVER_URL", "CI_SERVER_HOST"];

/// A forge's server.
pub struct Site {
    pub kind: Kind,
    pub api: String,
    pub token_variables: Vec<&'static str>,
}

/// The sites that are known by their names, or that this environment names.
#[derive(Clone, Copy)]
pub struct Sites<'a> {
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl Sites<'_> {
    pub fn recognise(self, address: &Address) -> Option<Site> {
        self.of_workflow(address)
            .or_else(|| self.hosted_github(address))
            .or_else(|| self.enterprise_server(address))
            .or_else(|| self.gitlab(address))
            .or_else(|| ["codeberg.org", "gitea.com"].contains(&address.host.as_str()).then(|| gitea(address)))
    }

    /// The site of a remote that is taken to be of this kind. `api` is where host policy sends its token.
    pub fn of_kind(self, kind: Kind, address: &Address, api: Option<&Address>) -> Site {
        let is_for_another_host = |variables: &[&str]| {
            self.named(variables).is_some_and(|site| !address.is_on(&site) && !api.is_some_and(|api| api.is_on(&site)))
        };
        let origin = address.on_web_host().origin();
        match kind {
            Kind::Github => {
                let mut token_variables = unless(is_for_another_host(&["GH_HOST"]), ENTERPRISE_TOKENS);
                // One that is set comes first. A message on a missing token names only the usual ones.
                token_variables.retain(|name| (self.variable)(name).is_some());
                token_variables.extend(GITHUB_TOKENS);
                Site { kind, api: format!("{origin}/api/v3"), token_variables }
            }
            Kind::Gitlab => {
                let token_variables = unless(is_for_another_host(&GITLAB_HOST), GITLAB_TOKENS);
                Site { kind, api: format!("{origin}/api/v4"), token_variables }
            }
            Kind::Gitea => gitea(address),
        }
    }

    /// The site in the first of these variables that is set.
    fn named(self, variables: &[&str]) -> Option<Address> {
        Address::of_site(&variables.iter().find_map(|name| (self.variable)(name))?)
    }

    /// The server that the running workflow belongs to.
    fn of_workflow(self, address: &Address) -> Option<Site> {
        self.named(&["GITHUB_SERVER_URL"]).filter(|site| address.is_on(site))?;
        let api = (self.variable)("GITHUB_API_URL")?;
        if api.ends_with("/api/v1") {
            return Some(Site { api, ..gitea(address) });
        }
        let mut token_variables = GITHUB_TOKENS.to_vec();
        if self.hosted_github(address).is_none() && self.enterprise_server(address).is_some() {
            token_variables.splice(..0, ENTERPRISE_TOKENS);
        }
        Some(Site { kind: Kind::Github, api, token_variables })
    }

    fn hosted_github(self, address: &Address) -> Option<Site> {
        let host = address.on_web_host().host;
        if host != "github.com" && !host.ends_with(".ghe.com") {
            return None;
        }
        let mut token_variables = GITHUB_TOKENS.to_vec();
        // A workflow's own token is for the server that runs it.
        if self.named(&["GITHUB_SERVER_URL"]).is_some_and(|site| !address.is_on(&site)) {
            token_variables.retain(|name| *name != "GITHUB_TOKEN");
        }
        Some(Site { kind: Kind::Github, api: format!("https://api.{host}"), token_variables })
    }

    fn enterprise_server(self, address: &Address) -> Option<Site> {
        let site = self.named(&["GH_HOST"]).filter(|site| address.is_on(site))?;
        let api = format!("{}/api/v3", url_of(site, address));
        Some(Site { kind: Kind::Github, api, token_variables: ENTERPRISE_TOKENS.to_vec() })
    }

    /// GitLab has one variable for every host's token. It is for the host that the user names, else for the one
    /// that runs the job, else for gitlab.com.
    fn gitlab(self, address: &Address) -> Option<Site> {
        let of_user = self.named(&GITLAB_HOST);
        let of_job = self.named(&GITLAB_CI_HOST);
        let is_job_s_ssh_host = self.named(&["CI_SERVER_SHELL_SSH_HOST"]).is_some_and(|site| address.is_on(&site));
        let is_here = |site: &Address| address.is_on(site) || (is_job_s_ssh_host && Some(site) == of_job.as_ref());
        let sites = [of_user, of_job.clone(), Address::of_site("gitlab.com")];
        let mut sites = sites.into_iter().flatten().peekable();
        let owns_token = sites.peek().is_some_and(is_here);
        let site = sites.find(is_here)?;
        let api_of_job = (self.variable)("CI_API_V4_URL").filter(|_| of_job.as_ref().is_some_and(is_here));
        let api = api_of_job.unwrap_or_else(|| format!("{}/api/v4", url_of(site, address)));
        Some(Site { kind: Kind::Gitlab, api, token_variables: unless(!owns_token, GITLAB_TOKENS) })
    }
}

fn gitea(address: &Address) -> Site {
    let origin = address.on_web_host().origin();
    let api = match address.folder_and_repository().0 {
        Some(folder) => format!("{origin}/{folder}/api/v1"),
        None => format!("{origin}/api/v1"),
    };
    Site { kind: Kind::Gitea, api, token_variables: GITEA_TOKENS.to_vec() }
}

/// The URL of a named site, with the remote's scheme if the name has none.
fn url_of(mut site: Address, remote: &Address) -> String {
    site.scheme = site.scheme.or(remote.scheme.clone());
    format!("{}/{}", site.origin(), site.path).trim_end_matches('/').to_owned()
}

fn unless(is_for_another_host: bool, variables: [&'static str; 2]) -> Vec<&'static str> {
    if is_for_another_host { Vec::new() } else { variables.to_vec() }
}
