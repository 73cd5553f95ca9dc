//! What all the checkouts of a run share: the project, its sandbox, and what host policy grants them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::pins::{self, Pin};
use super::{home, variables, view};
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
use crate::proof::language::{self, Overlooking, ProjectFolder, UsersPython};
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
    /// What a Python project borrows its packages from, unless set-up makes it an environment.
    pub(super) python: Option<UsersPython>,
    pub(super) pins: Vec<Pin>,
    /// The user's settings that the sandbox shows and keeps shut.
    seen_and_shut: Vec<PathBuf>,
    /// Untracked paths of the user's checkout that each checkout gets a copy of.
    pub(super) copies: Vec<RepoPath>,
    /// Those of them that tools rewrite, so that an edit to one is no work.
    ignored_lockfiles: Vec<RepoPath>,
    networks: [Network; 3],
    pub(super) view: Confinement,
    pub(super) variables: BTreeMap<String, String>,
}

impl RunEnvironment {
    pub fn open(project: &Project, settings: &Settings, isolation: Isolation) -> Result<Self> {
        Self::open_on(project.repository()?, project, settings, isolation)
    }

    /// For work on checkouts that runs no command in them, and so needs no sandbox.
    pub fn for_files_alone(project: &Project, settings: &Settings) -> Result<Self> {
        Self::open(project, settings, Isolation { sandbox: Some(Backend::None), ..Isolation::default() })
    }

    /// As `open`, for a repository that is open already and may hold objects that no other opening of it has.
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
        let mut settings = settings.clone();
        settings.setup = Some(String::new());
        let mut environment =
            Self::assemble(repository, project, &settings, Policy::default(), Sandbox::NONE, networks)?;
        environment.is_the_user_s_own = true;
        environment.variables = variables::of_the_user(&environment.repository, &project.root);
        let lent = environment.lent_folder();
        let installed = installed_packages(&environment.repository)?;
        environment.copies.extend(installed.into_iter().filter(|path| Some(path) != lent.as_ref()));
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
        let mut copies = copies(&repository, &prefix, settings)?;
        // The settings may name them by a pattern.
        for path in &copies {
            copied_secrets::learn(&repository.root.join(path.as_str()));
        }
        // So that the checks get the versions that the user has.
        let lockfiles = toolchain.languages().flat_map(|language| language.sandbox().lockfiles);
        let ignored_lockfiles =
            Vec::from_iter(lockfiles.filter_map(|name| ProjectFolder(&project.root).ignored_lockfile(name)));
        copies.extend(ignored_lockfiles.iter().cloned());
        let setup = settings.setup.clone().or(toolchain.setup.clone()).filter(|line| !line.trim().is_empty());
        let mut python = None;
        let mut lent = Vec::new();
        // An image has tools and packages of its own.
        if sandbox.backend != Backend::Docker {
            python = users_python(&repository, project, setup.as_deref());
            // A copy's programs would start the user's own environment, and so test their checkout.
            let in_project = python.as_ref().and_then(|python| Some(prefix.join(python.in_project?)));
            copies.retain(|path| Some(path) != in_project.as_ref());
            lent.extend(python.iter().flat_map(UsersPython::readable));
            lent.extend(toolchain.languages().flat_map(|language| language.package_caches()));
        }
        let variables = variables::shared(&repository, &project.root, sandbox.backend);
        Ok(Self {
            view: view::shared(&repository, &policy, &variables, &lent, sandbox.backend),
            pins: pins::uncommitted(&repository, &project.root),
            seen_and_shut: view::seen_and_shut(sandbox.backend),
            setup,
            python,
            project: project.clone(),
            settings: settings.clone(),
            repository,
            prefix,
            policy,
            sandbox,
            is_the_user_s_own: false,
            toolchain,
            copies,
            ignored_lockfiles,
            networks,
            variables,
        })
    }

    pub fn network(&self, purpose: Purpose) -> Network {
        self.networks[purpose as usize]
    }

    /// The set-up line for the project in this folder, less what the user's own packages make needless.
    pub(super) fn set_up_for(&self, directory: &Path) -> Option<String> {
        let line = self.setup.as_ref()?;
        let python = self.python.as_ref().filter(|_| self.setup == self.toolchain.setup);
        match python.and_then(|python| python.spared_set_up(directory)) {
            Some(spared) if spared == *line => None,
            Some(spared) => Some(line.replace(&spared, "true")),
            None => Some(line.clone()),
        }
    }

    /// A digest of what a command's result depends on, besides its files.
    pub fn tools_stamp(&self) -> String {
        let identify = |name: &str| {
            let program = env::find_program(name)?.canonicalize().ok()?;
            Some((program.metadata().and_then(|found| found.modified()).ok(), program))
        };
        let programs: Vec<_> = language::each(|language| language.sandbox().programs).map(identify).collect();
        // Some managers give each shell a PATH of its own, with the same programs on it.
        let variables: Vec<_> = self.variables.iter().filter(|(name, _)| *name != "PATH").collect();
        let grants = Purpose::ALL.map(|purpose| self.policy.grants(purpose));
        let pins: Vec<&str> = self.pins.iter().map(|pin| pin.text.as_str()).collect();
        let python = self.python.as_ref().map(UsersPython::stamp);
        let with_time = |path| {
            let file =
                self.repository.root.join(RepoPath::as_str(path)).metadata().ok().filter(|found| found.is_file());
            (path, file.and_then(|file| file.modified().ok()))
        };
        let copies: Vec<_> = self.copies.iter().map(with_time).collect();
        let place = (&self.project.root, self.sandbox.backend, self.networks, &self.setup, copies, &self.settings.keep);
        let parts = (env!("CARGO_PKG_VERSION"), place, programs, variables, grants, pins, python, home::all_settings());
        text::sha256(format!("{parts:?}"))
    }

    /// How tools in this private home are kept from settings that they would fail on.
    pub(super) fn overlooking(&self, home: &Path) -> Option<Overlooking> {
        let mut languages = self.toolchain.languages().filter(|_| !self.seen_and_shut.is_empty());
        languages.find_map(|language| language.overlook(&self.seen_and_shut, home))
    }

    /// The user's logins that set-up goes without, by file or by variable.
    pub fn withheld_logins(&self) -> Vec<String> {
        if self.policy.registry_logins {
            return Vec::new();
        }
        let files = home::files_with_logins().into_iter().map(|(path, _)| path.display().to_string());
        let variables =
            variables::with_logins().into_keys().filter(|name| !self.policy.grants(Purpose::Setup).env.contains(name));
        files.chain(variables).collect()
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
        let packages = language::each(|language| language.sandbox().build_output).map(String::from);
        let lent = self.lent_folder().map(|folder| exact_pattern(folder.as_str()));
        let lockfiles = self.ignored_lockfiles.iter().map(|path| exact_pattern(path.as_str()));
        packages.chain(lent).chain(lockfiles).chain(self.outlasting_set_up()).collect()
    }

    /// The folder in each checkout that stands for the user's Python environment.
    fn lent_folder(&self) -> Option<RepoPath> {
        Some(self.prefix.join(self.python.as_ref()?.in_project?))
    }

    /// Whether its tools build anything that is worth keeping.
    pub(super) fn builds(&self) -> bool {
        self.setup.is_some() || self.toolchain.languages().any(|language| language.sandbox().is_compiled)
    }

    /// Those of the patterns that also survive when set-up starts anew.
    pub(super) fn outlasting_set_up(&self) -> Vec<String> {
        let mut patterns = Vec::new();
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

/// `None` if set-up makes an environment.
fn users_python(repository: &Repository, project: &Project, setup: Option<&str>) -> Option<UsersPython> {
    let mut words = setup.unwrap_or_default().split_whitespace();
    if words.any(|word| text::is_among("venv virtualenv uv poetry pdm pipenv hatch pixi conda", word)) {
        return None;
    }
    let prefix = repository.prefix_of(&project.root);
    let may_be_tracked = |name: &str| {
        let listed =
            repository.git(["ls-files", "-z", "--", &format!(":(literal,icase){}", prefix.join(name))]).fields();
        !listed.is_ok_and(|files| files.is_empty())
    };
    UsersPython::find(&repository.root, &project.root, &may_be_tracked)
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
