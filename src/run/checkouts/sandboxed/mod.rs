//! One checkout with its own home and temp folder. No two checkouts share anything writable.

mod accounting;
mod probing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use accounting::Account;
use serde::{Deserialize, Serialize};

use super::environment::RunEnvironment;
use super::role::Role;
use super::{home, inventory, spares, variables, view};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::base::text::file_name;
use crate::config::policy::Purpose;
use crate::host::git::{Checkout, exact_pattern};
use crate::host::port::Port;
use crate::host::process::{Abort, Ending, Job};
use crate::host::sandbox::{Access, Confinement, Network};
use crate::host::{clock, env, fs, mask, process};
use crate::proof::toolchain::Toolchain;
use crate::store::record;

/// The folders beside a checkout's files in which its commands may write.
const WRITABLE_FOLDERS: [&str; 3] = ["home", "tmp", "mail"];

/// What `state.json` remembers of a checkout. Without it, the checkout is set up anew.
#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    /// What the files last matched.
    commit: Option<CommitId>,
    set_up: Option<SetUp>,
    /// More than one commit has been here.
    reused: bool,
    /// What tells the last load from any other.
    #[serde(default)]
    load: String,
    /// Broken code has run here, so nothing here may serve again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    probed: bool,
}

impl State {
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(&folder.join("state.json"), 8 * fs::MIB).ok()??).ok()
    }
}

/// The set-up that last ran in a checkout.
#[derive(Debug, Serialize, Deserialize)]
struct SetUp {
    command: String,
    commit: CommitId,
    /// Gitignore patterns for what it made.
    made: Vec<String>,
}

pub struct SandboxedCheckout<'s> {
    environment: &'s RunEnvironment,
    role: Role,
    folder: PathBuf,
    state: State,
    port: Option<Port>,
    /// Rules for this checkout alone, over those of the run's environment.
    pub paths: Vec<(PathBuf, Access)>,
    /// Variables that no command here gets, whatever host policy grants.
    pub withheld: Vec<String>,
    /// Gitignore patterns for the tracked files that a load does not write.
    pub unwritten: Vec<String>,
    pub abort: Abort,
}

impl<'s> SandboxedCheckout<'s> {
    pub fn open(environment: &'s RunEnvironment, workspace: &Path, role: Role) -> Self {
        let folder = workspace.join(text::name_of(&role));
        let state = State::read(&folder).unwrap_or_default();
        Self {
            environment,
            role,
            folder,
            state,
            port: Port::free(),
            paths: Vec::new(),
            withheld: Vec::new(),
            unwritten: Vec::new(),
            abort: Abort::default(),
        }
    }

    fn checkout(&self) -> Checkout<'s> {
        let mut checkout =
            Checkout::new(&self.environment.repository, self.folder.join("files"), self.folder.join("git"));
        checkout.unwritten.clone_from(&self.unwritten);
        checkout
    }

    /// The project's folder in this checkout.
    pub fn directory(&self) -> PathBuf {
        self.folder.join("files").join(self.environment.prefix.as_str()).components().collect()
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// The folder for files that pass between an agent and the factory, outside the candidate.
    pub fn mail(&self) -> PathBuf {
        self.folder.join("mail")
    }

    /// The commit that the files last matched, if they are still there.
    pub fn commit(&self) -> Option<&CommitId> {
        let commit = self.state.commit.as_ref()?;
        self.folder.join("files").is_dir().then_some(commit)
    }

    /// Whether it has files, and nothing readable says which commit they came from.
    pub fn has_lost_its_state(&self) -> bool {
        self.folder.join("files").is_dir() && State::read(&self.folder).is_none()
    }

    /// Rewrites all that names the repository by its path, after that has moved. Files, index, refs and stash stay.
    pub fn follow_repository(&self) -> Result<()> {
        match self.commit() {
            Some(commit) => self.checkout().follow_repository(commit),
            None => Ok(()),
        }
    }

    pub fn is_reused(&self) -> bool {
        self.state.reused
    }

    /// Notes that the files, as they are, have been committed.
    pub fn mark(&mut self, commit: Option<&CommitId>) -> Result<()> {
        self.state.commit = commit.cloned();
        fs::write(&self.folder.join("state.json"), record::to_json(&self.state)?)
    }

    /// Makes the checkout a clean checkout of the commit, set up and ready to run.
    pub fn load(&mut self, commit: &CommitId, setting_up: &mut dyn FnMut(&str)) -> Result<()> {
        let environment = self.environment;
        if self.state.probed {
            self.discard()?;
        }
        self.state.reused |= self.folder.exists() && self.state.commit.as_ref() != Some(commit);
        let stale = self.needs_set_up(commit)?;
        if stale {
            self.state.set_up = None;
        }
        fs::make_dir(&self.folder)?;
        self.state.load = clock::random_hex(4)?;
        self.mark(None)?;
        fs::remove(&self.folder.join("tmp"))?;
        for name in WRITABLE_FOLDERS {
            fs::make_dir(&self.folder.join(name))?;
        }
        let checkout = self.checkout();
        if !checkout.files.exists() && spares::move_into(&self.folder, self.role)? {
            checkout.take_over(commit)?;
        } else {
            checkout.reset(commit, &self.lasting())?;
        }
        // A candidate may have put a link in the project folder's place.
        if self.directory().canonicalize().ok() != Some(self.directory()) {
            fs::make_dir(&fs::clear_path(&checkout.files, environment.prefix.as_str())?)?;
        }
        home::populate_home(&self.home(), &environment.variables["PATH"])?;
        checkout.give_own_git_dir(commit, &self.never_taken())?;
        let mut set_up = Ok(());
        if self.role != Role::Reviewer {
            self.copy_in(&checkout.files)?;
            if stale && let Some(command) = &environment.setup {
                setting_up(command);
                set_up = self.set_up(&checkout, command, commit);
            }
        }
        // Also after a set-up that failed, since an agent may be sent in to mend it.
        if matches!(self.role, Role::Agent | Role::Person) {
            self.note_what_is_given(&checkout)?;
        }
        set_up?;
        self.mark(Some(commit))
    }

    /// Writes a commit's files only to be looked at, and gives the project's folder among them.
    pub fn load_files(&self, commit: &CommitId) -> Result<PathBuf> {
        self.checkout().reset(commit, &[])?;
        Ok(self.directory())
    }

    fn needs_set_up(&self, commit: &CommitId) -> Result<bool> {
        let Some(done) = &self.state.set_up else { return Ok(true) };
        if self.environment.setup.as_ref() != Some(&done.command) {
            return Ok(true);
        }
        if done.commit == *commit {
            return Ok(false);
        }
        let changes = self.environment.repository.changes(&done.commit, commit, &[])?;
        let mut names = changes.iter().map(|change| file_name(change.path.as_str()));
        Ok(names.any(|name| Toolchain::is_manifest(name) || done.command.contains(name)))
    }

    /// Runs the set-up command, notes what it made, and undoes what it did to tracked files.
    fn set_up(&mut self, checkout: &Checkout<'_>, command: &str, commit: &CommitId) -> Result<()> {
        self.seed_caches(commit)?;
        self.run_set_up(command)?;
        let made = checkout.untracked()?.iter().map(|path| exact_pattern(path)).collect();
        self.state.set_up = Some(SetUp { command: command.to_owned(), commit: commit.to_owned(), made });
        checkout.restore(commit)?;
        checkout.give_own_git_dir(commit, &self.never_taken())
    }

    /// Copies what the commit's lockfiles name from the user's caches, so that set-up does not fetch it again.
    fn seed_caches(&self, commit: &CommitId) -> Result<()> {
        let environment = self.environment;
        for language in environment.toolchain.languages() {
            let Some(name) = language.sandbox().cache_lockfile else { continue };
            for path in [environment.prefix.join(name), RepoPath::new(name)] {
                if let Some(lockfile) = environment.repository.text_at(commit, &path)? {
                    language.seed_cache(&self.home(), &lockfile)?;
                }
            }
        }
        Ok(())
    }

    fn run_set_up(&self, command: &str) -> Result<()> {
        let environment = self.environment;
        let job = Job::new(process::shell(command), &self.directory(), environment.settings.check_timeout.0);
        let (ending, printed) = process::capture(self.confine(job, Purpose::Setup)?)?;
        let how = match ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Exited(code) => format!("exit {code}"),
            Ending::TimedOut => "timed out".into(),
        };
        let printed: String = mask::stored(printed.trim()).lines().map(|line| format!("\n  | {line}")).collect();
        Err(Error::failed(Code::SetupFailed, format!("set-up failed: `{}`: {how}{printed}", text::one_line(command)))
            .hint("correct `setup` in factory/factory.toml; `loop-factory doctor --rehearse` names any missing grant"))
    }

    /// Copies in the user's untracked paths that the settings name: a file anew each time, and a folder once.
    fn copy_in(&self, files: &Path) -> Result<()> {
        let root = &self.environment.repository.root;
        for top in self.environment.copies.iter().map(RepoPath::as_str) {
            if root.join(top).is_file() || !files.join(top).exists() {
                inventory::copy_tree(root, top, files)?;
            }
        }
        Ok(())
    }

    /// What a command needs so that it tests these files and no others.
    pub fn own_variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        if let Some(port) = &self.port {
            for name in ["PORT", "LOOP_FACTORY_PORT"] {
                variables.push((name.to_owned(), port.0.to_string()));
            }
        }
        variables.extend(self.environment.toolchain.checkout_variables(&self.directory().display().to_string()));
        variables
    }

    /// Lets the checkout read a program, and what was installed with it.
    pub fn allow_program(&mut self, name: &str) {
        let Some(program) = env::find_program(name) else { return };
        self.paths.extend(view::installation_of(&program).into_iter().map(|path| (path, Access::Read)));
    }

    /// The job, in the sandbox, with this checkout's paths and variables.
    pub fn confine(&self, mut job: Job, purpose: Purpose) -> Result<Job> {
        let mut confinement = self.confinement(purpose);
        if let Some(binary) = job.env.get("LOOP_FACTORY_BINARY") {
            confinement.set(binary, Access::Read);
        }
        if let Some(results) = job.env.get(crate::proof::RESULTS_VARIABLE) {
            confinement.set(results, Access::Write);
        }
        let mut variables = self.variables(purpose);
        variables.append(&mut job.env);
        job.env = variables;
        job.abort = self.abort.clone();
        self.environment.sandbox.confine(job, &confinement)
    }

    /// What a command here may read, write and reach.
    fn confinement(&self, purpose: Purpose) -> Confinement {
        let grants = self.environment.policy.grants(purpose);
        let mut confinement = self.environment.view.clone();
        for path in &grants.read {
            confinement.set(path, Access::Read);
        }
        for path in &grants.write {
            confinement.set(path, Access::Write);
        }
        for (path, access) in &self.paths {
            confinement.set(path, *access);
        }
        let access_to_files = if self.role == Role::Reviewer { Access::Read } else { Access::Write };
        confinement.set(self.folder.join("files"), access_to_files);
        for name in WRITABLE_FOLDERS {
            confinement.set(self.folder.join(name), Access::Write);
        }
        confinement.temp = self.folder.join("tmp");
        confinement.network = self.environment.network(purpose);
        confinement.ports = grants.ports.clone();
        confinement.own_port = self.port.as_ref().map(|port| port.0);
        confinement
    }

    /// The variables that a command here gets, before its job's own.
    pub fn variables(&self, purpose: Purpose) -> BTreeMap<String, String> {
        let mut all = self.environment.variables.clone();
        if !self.environment.is_the_user_s_own {
            all.insert("HOME".into(), self.home().display().to_string());
        }
        for (name, value) in self.own_variables() {
            // The checkout's folders go before those of the user's own search path.
            let theirs = all.get(&name).filter(|_| name.ends_with("PATH"));
            let value = theirs.map_or_else(|| value.clone(), |theirs| format!("{value}:{theirs}"));
            all.insert(name, value);
        }
        if purpose == Purpose::Checks && self.environment.network(purpose) != Network::Outbound {
            all.extend(variables::offline());
        }
        for name in &self.environment.policy.grants(purpose).env {
            if let Some(value) = env::var(name) {
                all.insert(name.clone(), value);
            }
        }
        all.retain(|name, _| !self.withheld.contains(name));
        all
    }
}
