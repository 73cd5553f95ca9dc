//! Gives an agent's checkout its program and its login.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::context::RunContext;
use crate::agent::{Agent, BorrowedLogin, Obstacle, Task, Terms};
use crate::base::error::{Error, Result};
use crate::config::policy::AgentGrants;
use crate::host::sandbox::Access;
use crate::host::{env, mask};
use crate::run::checkouts::{RunEnvironment, SandboxedCheckout};
use crate::run::planning::plan::ResolvedAgent;

/// What an agent has for one call.
pub struct Lent {
    pub variables: BTreeMap<String, String>,
    pub grants: AgentGrants,
    /// What to do if its login is refused.
    pub way_out: String,
    /// It must outlive the agent, since it gives a renewed login back to the user.
    _login: BorrowedLogin,
}

pub fn allow_program(environment: &RunEnvironment, checkout: &mut SandboxedCheckout<'_>, agent: &Agent) {
    checkout.allow_program(agent.command().first().map_or("", String::as_str));
    checkout.paths.extend(agent.companions().into_iter().map(|path| (path, Access::Read)));
    let typed = typed_paths(agent, environment);
    checkout.paths.splice(0..0, typed.into_iter().map(|path| (path, Access::Read)));
}

/// Lends the agent its login, less what the job withholds and with what a registry binds.
pub fn lend_login(
    context: &RunContext<'_>,
    checkout: &mut SandboxedCheckout<'_>,
    resolved: &ResolvedAgent,
    task: Task,
) -> Result<Lent> {
    let RunEnvironment { policy, project, .. } = context.environment;
    let agent = &resolved.agent;
    let mut grants = policy.grants_to(&agent.name);
    // The sandbox keeps a reviewer or a planner from writing, and could not keep a server from doing so for it.
    if task.only_reads() {
        grants.mcp.clear();
        grants.connectors = false;
    }
    let bound_credentials = context.rules.bound_credentials.as_ref();
    let terms = Terms {
        home: &checkout.home(),
        keys: &checkout.keys(),
        project: &project.root,
        model: resolved.part.model.as_deref(),
        with_stored_login: bound_credentials.is_none(),
        grants: &grants,
    };
    let mut loan = agent.loan(&terms);
    for Obstacle { what, way_out } in &loan.obstacles {
        context.progress.warn(&format!("{}: {what}; {way_out}", agent.name));
    }
    let login = BorrowedLogin::of(&mut loan, &terms, &checkout.abort)
        .map_err(|error| Error { message: format!("{} has no login: {error}", agent.name), ..error })?;

    loan.variables.retain(|name, _| !checkout.withheld.contains(name));
    for name in bound_credentials.into_iter().flatten() {
        if let Some(value) = mask::secret_variable(name) {
            loan.variables.insert(name.clone(), value);
        }
    }
    let is_hidden = |path: &PathBuf| policy.hide.iter().any(|hidden| path.starts_with(hidden));
    let readable = loan.readable.iter().filter(|path| path.starts_with(terms.keys) || !is_hidden(path));
    checkout.paths.extend(readable.map(|path| (path.clone(), Access::Read)));
    for program in &loan.programs {
        checkout.allow_program(program);
    }
    let way_out = match loan.obstacles.first() {
        Some(obstacle) => obstacle.way_out.clone(),
        None if loan.sources.is_empty() => agent.way_to_a_login(),
        None => format!("log in to {} or mend its key", agent.name),
    };
    Ok(Lent { variables: loan.variables, grants, way_out, _login: login })
}

/// The files that the user named in the agent's shell line, which are theirs to grant, and the folders of those.
fn typed_paths(agent: &Agent, environment: &RunEnvironment) -> Vec<PathBuf> {
    let Some(words) = agent.typed_line().and_then(shlex::split) else { return Vec::new() };
    let mut paths = Vec::new();
    for word in words {
        let file = env::expand(word.trim_end_matches([';', '&', '|', ')']));
        if !file.is_absolute() || !file.is_file() {
            continue;
        }
        if let Some(folder) = file.parent()
            && is_grantable(folder, environment)
        {
            paths.push(folder.to_owned());
        }
        paths.push(file);
    }
    paths
}

/// A folder is not granted if it is private as a whole, is the user's checkout, or holds their other projects.
fn is_grantable(folder: &Path, environment: &RunEnvironment) -> bool {
    let root = &environment.repository.root;
    let holds_projects = root.starts_with(folder) && env::home().is_some_and(|home| folder.starts_with(home));
    !environment.singles_out(folder) && !folder.starts_with(root) && !holds_projects
}
