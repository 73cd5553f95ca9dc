//! What all the checkouts of a run share: the project, its sandbox, and what host policy grants them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{variables, view};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::{RepoPath, RepoPrefix};
use crate::base::text;
use crate::config::copied_secrets;
use crate::config::policy::{Policy, Purpose};
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::host::clock::Stopwatch;
use crate::host::git::{Repository, exact_pattern};
use crate::host::sandbox::{Access, Backend, Confinement, Network, Sandbox};
use crate::host::{env, fs, preflight};
use crate::proof::language;
use crate::proof::toolchain::Toolchain;

/// What the command line grants.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Isolation {
    pub sandbox: Option<Backend>,
    /// The network that the checks get.
    pub network: Option<Network>,
    /// `--network` gave it to this command, and not a taskpack or an earlier run.
    #[serde(skip)]
    pub is_network_typed: bool,
    /// The backend to try first, of those that host policy allows.
    pub preferred: Option<Backend>,
}

impl Isolation {
    /// Whether the command line asks for more than the user's own rights would give.
    pub fn asks_to_confine(self) -> bool {
        self.sandbox.is_some_and(|backend| backend != Backend::None) || self.limits_network()
    }

    fn limits_network(self) -> bool {
        self.is_network_typed && self.network.is_some_and(|network| network != Network::Outbound)
    }

    fn require_no_limit_on_network(self) -> Result<()> {
        if !self.limits_network() {
            return Ok(());
        }
        Err(Error::refused(Code::CannotHonour, "with no sandbox, nothing can limit the network")
            .hint("name a sandbox with `--sandbox`, or give `--network outbound`"))
    }
}

/// A project on a host that has been found fit to run it.
pub struct RunEnvironment {
    pub project: Project,
    pub repository: Repository,
    /// The project's folder in any checkout of the repository.
    pub prefix: RepoPrefix,
    pub settings: Settings,
    pub policy: Policy,
    pub sandbox: Sandbox,
    pub setup: Option<String>,
    /// Its commands get the user's own home and variables.
    pub is_the_user_s_own: bool,
    pub(super) toolchain: Toolchain,
    /// Untracked paths of the user's checkout that each checkout gets a copy of.
    pub(super) copies: Vec<RepoPath>,
    networks: [Network; 3],
    pub(super) view: Confinement,
    pub(super) variables: BTreeMap<String, String>,
}

impl RunEnvironment {
    pub fn open(project: &Project, settings: &Settings, isolation: Isolation) -> Result<Self> {
        Self::open_on(project.repository()?, project, settings, isolation)
    }

    /// The same, for a repository that is open already and may hold objects that no other opening of it has.
    pub fn open_on(
        repository: Repository,
        project: &Project,
        settings: &Settings,
        isolation: Isolation,
    ) -> Result<Self> {
        let stopwatch = Stopwatch::start();
        let mut policy = Policy::load()?;
        policy.sandbox.sort_by_key(|backend| Some(*backend) != isolation.preferred);
        require_fit_host(project, &repository)?;
        let [agent, setup, checks] = Purpose::ALL.map(|purpose| network(purpose, &policy, settings, isolation));
        let networks = [agent?, setup?, checks?];
        let sandbox = negotiate(&policy, isolation.sandbox)?;
        if !sandbox.confines() {
            isolation.require_no_limit_on_network()?;
        }
        preflight::steady_clock(&stopwatch)?;
        Self::assemble(repository, project, settings, policy, sandbox, networks)
    }

    /// For checks of the user's own checkout, with the rights that `verify` has: their variables, their home and what
    /// they have installed. Nothing is set up, since a set-up line would then write to their environment.
    pub fn with_the_user_s_rights(repository: Repository, project: &Project, settings: &Settings) -> Result<Self> {
        let networks = [Network::Outbound; 3];
        let mut environment =
            Self::assemble(repository, project, settings, Policy::default(), Sandbox::NONE, networks)?;
        environment.is_the_user_s_own = true;
        environment.setup = None;
        environment.toolchain.skip_setup();
        environment.variables = variables::of_the_user(&environment.repository, &environment.toolchain);
        environment.copies.extend(installed_packages(&environment.repository)?);
        Ok(environment)
    }

    fn assemble(
        repository: Repository,
        project: &Project,
        settings: &Settings,
        policy: Policy,
        sandbox: Sandbox,
        networks: [Network; 3],
    ) -> Result<Self> {
        let prefix = repository.prefix_of(&project.root);
        let toolchain = Toolchain::detect(&project.root);
        let copies = copies(&repository, &prefix, settings)?;
        // The settings may name them by a pattern.
        for path in &copies {
            copied_secrets::learn(&repository.root.join(path.as_str()));
        }
        let variables = variables::shared(&repository, &toolchain);
        Ok(Self {
            view: view::shared(&repository, &policy, &variables, sandbox.backend),
            setup: settings.setup.clone().or(toolchain.setup.clone()).filter(|line| !line.trim().is_empty()),
            project: project.clone(),
            settings: settings.clone(),
            repository,
            prefix,
            policy,
            sandbox,
            is_the_user_s_own: false,
            toolchain,
            copies,
            networks,
            variables,
        })
    }

    pub fn network(&self, purpose: Purpose) -> Network {
        self.networks[purpose as usize]
    }

    /// Whether a sandboxed command cannot see a path that the user can.
    pub fn hides(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.view.access(&real) == Access::Hidden)
    }

    /// Whether the sandbox has a rule for exactly this path.
    pub fn singles_out(&self, path: &Path) -> bool {
        self.view.has_rule_for(path)
    }

    pub fn passes_variable(&self, name: &str, purpose: Purpose) -> bool {
        self.variables.contains_key(name) || self.policy.grants(purpose).env.iter().any(|granted| granted == name)
    }

    /// Gitignore patterns for what is never part of a candidate, and survives between checks.
    pub(super) fn build_output(&self) -> Vec<String> {
        let mut patterns: Vec<String> =
            language::each(|language| language.sandbox().build_output).map(String::from).collect();
        for folder in self.toolchain.languages().flat_map(|language| language.sandbox().build_folders) {
            patterns.push(exact_pattern(self.prefix.join(folder).as_str()));
        }
        for path in &self.settings.keep {
            patterns.push(format!("/{}", self.prefix.join(path.as_str())));
        }
        for path in &self.copies {
            patterns.push(exact_pattern(path.as_str()));
        }
        patterns
    }
}

fn require_fit_host(project: &Project, repository: &Repository) -> Result<()> {
    let workspaces = workspaces_of(project)?;
    if workspaces.starts_with(&repository.root) {
        return Err(Error::refused(Code::UnfitHost, format!("{} is inside the repository", workspaces.display()))
            .hint("set XDG_STATE_HOME to a folder outside it"));
    }
    preflight::platform()?;
    preflight::local_file_system(&repository.common_dir)?;
    preflight::local_file_system(&workspaces)
}

/// The backend that was asked for, else the first in the policy that works.
pub fn negotiate(policy: &Policy, asked_for: Option<Backend>) -> Result<Sandbox> {
    let backends = asked_for.map_or_else(|| policy.sandbox.clone(), |backend| vec![backend]);
    let state = state_dir()?;
    fs::make_private_dir(&state)?;
    Sandbox::negotiate(&backends, policy.docker_image.as_deref(), &state)
}

pub fn state_dir() -> Result<PathBuf> {
    env::state_dir()
        .ok_or_else(|| Error::refused(Code::UnfitHost, "there is no home folder").hint("set HOME or XDG_STATE_HOME"))
}

/// The folder of workspaces that is named for the project's path. One that has been moved keeps its first.
pub fn workspaces_of(project: &Project) -> Result<PathBuf> {
    let state = state_dir()?;
    let state = fs::canonical(&state).unwrap_or(state);
    Ok(state.join("workspaces").join(&text::sha256(project.root.as_os_str().as_encoded_bytes())[..10]))
}

/// The network that the settings ask for, if the host grants as much, or else what it grants.
fn network(purpose: Purpose, policy: &Policy, settings: &Settings, isolation: Isolation) -> Result<Network> {
    let granted = match isolation.network {
        Some(network) if purpose == Purpose::Checks => network,
        _ => policy.network(purpose),
    };
    let wanted = match purpose {
        Purpose::Agent => settings.network.agent,
        Purpose::Setup => settings.network.setup,
        Purpose::Checks => settings.network.checks,
    };
    match wanted {
        Some(wanted) if wanted > granted => {
            let name = purpose.name();
            Err(Error::refused(
                Code::NotGranted,
                format!("the settings ask for network `{wanted}` for {name}, and this host grants `{granted}`"),
            )
            .hint(format!("put `network = \"{wanted}\"` under `[{name}]` in {}", Policy::path().display())))
        }
        _ => Ok(wanted.unwrap_or(granted)),
    }
}

/// The paths that `copy` names and git does not track. A tracked file must come from the commit under test.
fn copies(repository: &Repository, prefix: &RepoPrefix, settings: &Settings) -> Result<Vec<RepoPath>> {
    if settings.copy.is_empty() {
        return Ok(Vec::new());
    }
    let patterns = settings.copy.iter().map(|path| prefix.join(path.as_str()).to_string());
    let listed = repository.git(["ls-files", "-z", "--others", "--directory", "--"]).args(patterns).fields()?;
    Ok(listed.iter().map(|path| RepoPath::new(path.trim_end_matches('/'))).collect())
}

/// The folders in the user's checkout that a package manager has filled, such as `node_modules`.
fn installed_packages(repository: &Repository) -> Result<Vec<RepoPath>> {
    let names = language::each(|language| language.sandbox().build_output);
    let call = repository.git(["ls-files", "-z", "--others", "--ignored", "--directory"]);
    let listed = call.args(names.map(|name| format!("--exclude={name}"))).fields()?;
    Ok(listed.iter().map(|path| RepoPath::new(path.trim_end_matches('/'))).collect())
}
