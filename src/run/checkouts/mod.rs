//! Where a run's commands work: private checkouts outside the repository, and what each may see.

mod home;
mod sandboxed;
mod variables;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use sandboxed::{Role, SandboxedCheckout};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::RepoPrefix;
use crate::base::text;
use crate::config::policy::{Policy, Purpose};
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::host::clock::Stopwatch;
use crate::host::git::{Repository, exact_pattern};
use crate::host::mask::Mask;
use crate::host::sandbox::{Access, Backend, Confinement, Network, Sandbox};
use crate::host::{env, fs, preflight};
use crate::proof::toolchain::Toolchain;

/// What the command line grants.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Isolation {
    pub sandbox: Option<Backend>,
    /// For the checks.
    pub network: Option<Network>,
    /// Tried first, of those that host policy allows.
    pub preferred: Option<Backend>,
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
    pub mask: Mask,
    pub setup: Option<String>,
    toolchain: Toolchain,
    /// Untracked paths of the user's checkout that each checkout gets a copy of.
    copies: Vec<String>,
    networks: [Network; 3],
    view: Confinement,
    variables: BTreeMap<String, String>,
}

impl RunEnvironment {
    pub fn open(project: &Project, settings: &Settings, isolation: Isolation) -> Result<Self> {
        let stopwatch = Stopwatch::start();
        let (repository, mut policy) = (project.repository()?, Policy::load()?);
        policy.sandbox.sort_by_key(|backend| Some(*backend) != isolation.preferred);
        let workspaces = workspaces_of(project)?;
        if workspaces.starts_with(&repository.root) {
            return Err(Error::refused(Code::UnfitHost, format!("{} is inside the repository", workspaces.display()))
                .hint("set XDG_STATE_HOME to a folder outside it"));
        }
        preflight::platform()?;
        [&repository.common_dir, &workspaces].into_iter().try_for_each(|path| preflight::local_file_system(path))?;
        let [agent, setup, checks] = Purpose::ALL.map(|purpose| network(purpose, &policy, settings, isolation));
        let networks = [agent?, setup?, checks?];
        let sandbox = negotiate(&policy, isolation.sandbox)?;
        preflight::steady_clock(&stopwatch)?;

        let (prefix, toolchain) = (repository.prefix_of(&project.root), Toolchain::detect(&project.root));
        let copies = copies(&repository, &prefix, settings)?;
        let mut mask = Mask::from_environment();
        for text in copies.iter().filter_map(|path| fs::read_text(&repository.root.join(path), fs::MIB).ok()?) {
            mask.learn_from_file(&text.content);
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
            mask,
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
    fn build_output(&self) -> Vec<String> {
        let cargo = self.toolchain.is_cargo.then(|| exact_pattern(self.prefix.join("target").as_str()));
        let kept = self.settings.keep.iter().map(|path| format!("/{}", self.prefix.join(path.as_str())));
        let copies = self.copies.iter().map(|path| exact_pattern(path));
        ["node_modules", ".venv", ".gradle"]
            .map(String::from)
            .into_iter()
            .chain(cargo)
            .chain(kept)
            .chain(copies)
            .collect()
    }
}

/// The backend that was asked for, else the first in the policy that works.
pub fn negotiate(policy: &Policy, asked_for: Option<Backend>) -> Result<Sandbox> {
    let backends = asked_for.map_or_else(|| policy.sandbox.clone(), |backend| vec![backend]);
    let state = state_dir()?;
    fs::make_private_dir(&state)?;
    Sandbox::negotiate(&backends, policy.docker_image.as_deref(), &state)
}

fn state_dir() -> Result<PathBuf> {
    env::state_dir()
        .ok_or_else(|| Error::refused(Code::UnfitHost, "there is no home folder").hint("set HOME or XDG_STATE_HOME"))
}

/// The folder that holds this project's workspaces.
pub fn workspaces_of(project: &Project) -> Result<PathBuf> {
    let state = state_dir()?;
    let state = fs::canonical(&state).unwrap_or(state);
    Ok(state.join("workspaces").join(&text::sha256(project.root.as_os_str().as_encoded_bytes())[..10]))
}

fn network(purpose: Purpose, policy: &Policy, settings: &Settings, isolation: Isolation) -> Result<Network> {
    let granted = isolation.network.filter(|_| purpose == Purpose::Checks).unwrap_or(policy.network(purpose));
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

/// Only what git does not track: a tracked file must come from the commit under test.
fn copies(repository: &Repository, prefix: &RepoPrefix, settings: &Settings) -> Result<Vec<String>> {
    if settings.copy.is_empty() {
        return Ok(Vec::new());
    }
    let patterns = settings.copy.iter().map(|path| prefix.join(path.as_str()).to_string());
    let listed = repository.git(["ls-files", "-z", "--others", "--directory", "--"]).args(patterns).fields()?;
    Ok(listed.iter().map(|path| path.trim_end_matches('/').to_owned()).collect())
}
