//! One checkout with its own home and temp folder. No two checkouts share anything writable.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{RunEnvironment, home, variables, view};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::base::text::file_name;
use crate::config::policy::Purpose;
use crate::host::git::{Change, Checkout, exact_pattern};
use crate::host::port::Port;
use crate::host::process::{Abort, Ending, Job};
use crate::host::sandbox::{Access, Network};
use crate::host::{env, fs, process};
use crate::proof::toolchain::Toolchain;
use crate::store::record;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Agent,
    Base,
    Candidate,
    /// Apart from the candidate's, so that nothing a held-out check shows can be left there for the agent.
    HeldOut,
    /// Read-only, and not set up.
    Reviewer,
    /// A person's, opened by `try`.
    Person,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    /// What the files last matched.
    commit: Option<CommitId>,
    set_up: Option<SetUp>,
    /// More than one commit has been here.
    reused: bool,
}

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
    /// Rules for this checkout alone, over the site's.
    pub paths: Vec<(PathBuf, Access)>,
    /// Variables that no command here gets, whatever host policy grants.
    pub withheld: Vec<String>,
    pub abort: Abort,
}

impl<'s> SandboxedCheckout<'s> {
    pub fn open(environment: &'s RunEnvironment, workspace: &Path, role: Role) -> Self {
        let folder = workspace.join(text::name_of(&role));
        let stored = fs::read(&folder.join("state.json"), 8 * fs::MIB).ok().flatten();
        let state = stored.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        Self {
            environment,
            role,
            folder,
            state,
            port: Port::free(),
            paths: Vec::new(),
            withheld: Vec::new(),
            abort: Abort::default(),
        }
    }

    fn checkout(&self) -> Checkout<'s> {
        Checkout::new(&self.environment.repository, self.folder.join("files"), self.folder.join("git"))
    }

    /// The project's folder in this checkout.
    pub fn directory(&self) -> PathBuf {
        self.folder.join("files").join(self.environment.prefix.as_str()).components().collect()
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// For files that pass between an agent and the factory, outside the candidate.
    pub fn mail(&self) -> PathBuf {
        self.folder.join("mail")
    }

    pub fn commit(&self) -> Option<&CommitId> {
        self.state.commit.as_ref().filter(|_| self.folder.join("files").is_dir())
    }

    pub fn is_reused(&self) -> bool {
        self.state.reused
    }

    /// Notes that the files, as they are, have been committed.
    pub fn mark(&mut self, commit: Option<&CommitId>) -> Result<()> {
        self.state.commit = commit.cloned();
        fs::write_nofollow(&self.folder, "state.json", record::to_json(&self.state)?)
    }

    /// Makes the checkout a clean checkout of the commit, set up and ready to run.
    pub fn load(&mut self, commit: &CommitId, setting_up: &mut dyn FnMut(&str)) -> Result<()> {
        let environment = self.environment;
        self.state.reused |= self.folder.exists() && self.state.commit.as_ref() != Some(commit);
        let stale = self.needs_set_up(commit)?;
        if stale {
            self.state.set_up = None;
        }
        fs::make_dir(&self.folder)?;
        self.mark(None)?;
        fs::remove(&self.folder.join("tmp"))?;
        for name in ["home", "tmp", "mail"] {
            fs::make_dir(&self.folder.join(name))?;
        }
        let checkout = self.checkout();
        checkout.reset(commit, &self.left_out())?;
        // A candidate may have put a link in the project folder's place.
        if self.directory().canonicalize().ok() != Some(self.directory()) {
            fs::make_dir(&fs::clear_path(&checkout.files, environment.prefix.as_str())?)?;
        }
        home::populate_home(&self.home(), &environment.variables["PATH"])?;
        checkout.lend_git(commit)?;
        if self.role != Role::Reviewer {
            self.copy_in(&checkout.files)?;
        }
        if let Some(command) = environment.setup.as_ref().filter(|_| stale && self.role != Role::Reviewer) {
            setting_up(command);
            self.set_up(command, commit)?;
            let made = checkout.untracked()?.iter().map(|path| exact_pattern(path)).collect();
            self.state.set_up = Some(SetUp { command: command.clone(), commit: commit.to_owned(), made });
            checkout.restore(commit)?;
            checkout.lend_git(commit)?;
        }
        self.mark(Some(commit))
    }

    fn needs_set_up(&self, commit: &CommitId) -> Result<bool> {
        let Some(done) =
            self.state.set_up.as_ref().filter(|done| Some(&done.command) == self.environment.setup.as_ref())
        else {
            return Ok(true);
        };
        if done.commit == *commit {
            return Ok(false);
        }
        let matters = |name: &str| Toolchain::is_manifest(name) || done.command.contains(name);
        Ok(self
            .environment
            .repository
            .changes(&done.commit, commit, &[])?
            .iter()
            .any(|change| matters(file_name(change.path.as_str()))))
    }

    fn set_up(&self, command: &str, commit: &CommitId) -> Result<()> {
        let environment = self.environment;
        if environment.toolchain.is_cargo {
            for path in [environment.prefix.join("Cargo.lock"), RepoPath::new("Cargo.lock")] {
                if let Some(lockfile) = environment.repository.text_at(commit, &path)? {
                    home::seed_crates(&self.home(), &lockfile)?;
                }
            }
        }
        let job = Job::new(process::shell(command), &self.directory(), environment.settings.check_timeout.0);
        let (ending, printed) = process::capture(self.confine(job, Purpose::Setup)?)?;
        let how = match ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Exited(code) => format!("exit {code}"),
            Ending::TimedOut => "timed out".into(),
        };
        let printed: String =
            environment.mask.apply(printed.trim()).lines().map(|line| format!("\n  | {line}")).collect();
        Err(Error::failed(Code::SetupFailed, format!("set-up failed: `{}`: {how}{printed}", text::one_line(command)))
            .hint("correct `setup` in factory/factory.toml; `loop-factory doctor --rehearse` names any missing grant"))
    }

    /// A file is copied anew each time, and a folder once.
    fn copy_in(&self, files: &Path) -> Result<()> {
        let root = &self.environment.repository.root;
        for top in self.environment.copies.iter().filter(|top| root.join(top).is_file() || !files.join(top).exists()) {
            for entry in walkdir::WalkDir::new(root.join(top)).into_iter().flatten() {
                let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) else { continue };
                match entry.path().read_link().ok().filter(|_| entry.depth() > 0) {
                    Some(target) => fs::link(&target, &fs::clear_path(files, path)?)?,
                    None if entry.path().is_file() => fs::copy(entry.path(), &fs::clear_path(files, path)?)?,
                    None => {}
                }
            }
        }
        Ok(())
    }

    fn left_out(&self) -> Vec<String> {
        let made = self.state.set_up.iter().flat_map(|done| done.made.iter().cloned());
        self.environment.build_output().into_iter().chain(made).collect()
    }

    /// The files as a tree. Call it only when no command is running here.
    pub fn snapshot(&self) -> Result<TreeId> {
        self.checkout().snapshot(&[self.left_out(), vec!["__pycache__".into()]].concat())
    }

    /// The checkout's files as a tree that holds only code, and the paths under `factory/` that were left out of it.
    pub fn code_since(&self, since: &CommitId) -> Result<(TreeId, Vec<RepoPath>)> {
        let environment = self.environment;
        let tree = self.snapshot()?;
        let folder = environment.prefix.join(crate::config::project::FACTORY);
        let changes = environment.repository.changes(since, &tree, &[])?;
        let undone: Vec<Change> =
            changes.iter().filter(|change| change.path.is_below(&folder)).map(Change::undone).collect();
        let tree = if undone.is_empty() { tree } else { environment.repository.tree_with(&tree, &undone)? };
        Ok((tree, undone.into_iter().map(|change| change.path).collect()))
    }

    /// What a command needs so that it tests these files and no others.
    pub fn own_variables(&self) -> Vec<(String, String)> {
        let (toolchain, directory) = (&self.environment.toolchain, self.directory().display().to_string());
        let port =
            self.port.iter().flat_map(|port| ["PORT", "LOOP_FACTORY_PORT"].map(|name| (name, port.0.to_string())));
        let target = toolchain.is_cargo.then(|| ("CARGO_TARGET_DIR", format!("{directory}/target")));
        // Ahead of any editable install of the user's checkout.
        let sources = toolchain.borrows_python.then(|| ("PYTHONPATH", format!("{directory}/src:{directory}")));
        port.chain(target).chain(sources).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// Lets the checkout read a program, and what was installed with it.
    pub fn allow_program(&mut self, name: &str) {
        let parts = env::find_program(name).map(|program| view::installation_of(&program)).unwrap_or_default();
        self.paths.extend(parts.into_iter().map(|path| (path, Access::Read)));
    }

    /// The job, in the sandbox, with this checkout's paths and variables.
    pub fn confine(&self, mut job: Job, purpose: Purpose) -> Result<Job> {
        let (environment, grants) = (self.environment, self.environment.policy.grants(purpose));
        let mut confinement = environment.view.clone();
        grants.read.iter().for_each(|path| confinement.set(path, Access::Read));
        grants.write.iter().for_each(|path| confinement.set(path, Access::Write));
        self.paths.iter().for_each(|(path, access)| confinement.set(path, *access));
        confinement
            .set(self.folder.join("files"), if self.role == Role::Reviewer { Access::Read } else { Access::Write });
        ["home", "tmp", "mail"].iter().for_each(|name| confinement.set(self.folder.join(name), Access::Write));
        confinement.temp = self.folder.join("tmp");
        (confinement.network, confinement.ports) = (environment.network(purpose), grants.ports.clone());
        confinement.own_port = self.port.as_ref().map(|port| port.0);

        let mut all = environment.variables.clone();
        all.insert("HOME".into(), self.home().display().to_string());
        all.extend(self.own_variables());
        if confinement.network != Network::Outbound && purpose == Purpose::Checks {
            all.extend(variables::OFFLINE.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        all.extend(grants.env.iter().filter_map(|name| Some((name.clone(), env::var(name)?))));
        if let Some(binary) = job.env.get("LOOP_FACTORY_BINARY") {
            confinement.set(binary, Access::Read);
        }
        all.retain(|name, _| !self.withheld.contains(name));
        all.append(&mut job.env);
        (job.env, job.abort) = (all, self.abort.clone());
        environment.sandbox.confine(job, &confinement)
    }
}
