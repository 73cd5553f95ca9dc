//! One checkout with its own home and temp folder. No two checkouts share anything writable.

mod accounting;
mod confining;
mod furnishing;
mod peeking;
mod probing;
mod setting_up;
mod warming;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub use accounting::Account;
use serde::{Deserialize, Serialize};

use super::environment::RunEnvironment;
use super::role::Role;
use super::set_up_note::SetUpNote;
use super::warm::{self, Seated, Warmth};
use super::{home, inventory, spares};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::config::policy::Purpose;
use crate::host::git::Checkout;
use crate::host::port::Port;
use crate::host::process::Abort;
use crate::host::sandbox::{Access, ShortTemp};
use crate::host::{clock, fs};
use crate::store::record;

/// The folders beside a checkout's files in which its commands may write.
const WRITABLE_FOLDERS: [&str; 3] = ["home", "tmp", "mail"];

/// What `state.json` remembers of a checkout. Without it, the checkout is set up anew.
#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    /// What the files last matched.
    commit: Option<CommitId>,
    set_up: Option<SetUpNote>,
    /// The seat that it was loaded in. What was installed or built there may work nowhere else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seat: Option<PathBuf>,
    /// More than one commit has been here.
    reused: bool,
    /// What tells the last load from any other.
    #[serde(default)]
    load: String,
    /// Nothing here may serve again, as after broken code has run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    spent: bool,
}

impl State {
    fn has_been_loaded(&self) -> bool {
        !self.load.is_empty()
    }

    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(&folder.join("state.json"), 8 * fs::MIB).ok()??).ok()
    }
}

pub struct SandboxedCheckout<'s> {
    environment: &'s RunEnvironment,
    role: Role,
    workspace: PathBuf,
    /// In its workspace, or in the seat.
    folder: PathBuf,
    seated: Option<Seated>,
    short_temp: OnceCell<Option<ShortTemp>>,
    state: State,
    port: Option<Port>,
    /// Rules for this checkout alone, over those of the run's environment.
    pub paths: Vec<(PathBuf, Access)>,
    /// Variables that no command here gets, whatever host policy grants.
    pub withheld: Vec<String>,
    /// Gitignore patterns for the tracked files that a load does not write.
    pub unwritten: Vec<String>,
    pub abort: Abort,
    /// Without it, the checkout starts cold.
    pub warmth: Option<&'s Warmth>,
}

impl<'s> SandboxedCheckout<'s> {
    pub fn open(environment: &'s RunEnvironment, workspace: &Path, role: Role) -> Self {
        let folder = workspace.join(text::name_of(&role));
        if role == Role::Agent && !folder.exists() {
            warm::return_strays();
        }
        let state = State::read(&folder).unwrap_or_default();
        Self {
            environment,
            role,
            workspace: workspace.to_owned(),
            folder,
            seated: None,
            short_temp: OnceCell::new(),
            warmth: None,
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

    /// The folder for the keys that an agent's helpers print. No command can write there.
    pub fn keys(&self) -> PathBuf {
        self.folder.join("keys")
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
        self.take_seat();
        let is_new = self.start_anew_if_due()?;
        self.state.reused |= !is_new && self.state.commit.as_ref() != Some(commit);
        let checkout = self.checkout();
        let built_from = self.state.commit.clone();
        let due = self.set_up_due(commit);
        let kept = self.kept_for(due);
        self.state.load = clock::random_hex(4)?;
        self.state.seat = self.seated.as_ref().map(Seated::folder);
        if due.is_some() {
            self.state.set_up = None;
        }
        self.mark(None)?;
        fs::remove(&self.folder.join("tmp"))?;
        for name in WRITABLE_FOLDERS {
            fs::make_dir(&self.folder.join(name))?;
        }
        let spare = spares::beside(&self.workspace, self.role);
        if !checkout.files.exists() && spares::move_into(&self.folder, &spare, &["git", "files"])? {
            checkout.take_over(commit)?;
        } else {
            checkout.reset(commit, &kept)?;
        }
        if let Some(earlier) = built_from.filter(|earlier| earlier != commit) {
            self.remove_stale_output(&checkout, &earlier, commit)?;
        }
        // A candidate may have put a link in the project folder's place.
        if self.directory().canonicalize().ok() != Some(self.directory()) {
            fs::make_dir(&fs::clear_path(&checkout.files, environment.prefix.as_str())?)?;
        }
        home::populate_home(&self.home(), &self.variables(Purpose::Agent)["PATH"])?;
        self.write_pins()?;
        self.link_granted_paths()?;
        checkout.give_own_git_dir(commit, &self.never_taken())?;
        let mut set_up = Ok(());
        if self.role != Role::Reviewer {
            self.copy_in(&checkout.files)?;
            if let Some(due) = due {
                set_up = self.set_up(&checkout, commit, due, setting_up);
            }
        }
        // Also after a set-up that failed, since an agent may be sent in to mend it.
        if matches!(self.role, Role::Agent | Role::Person) {
            self.note_what_is_given(&checkout)?;
        }
        set_up?;
        self.mark(Some(commit))
    }

    /// Deletes all of it. Its state goes last, so that a kill leaves it marked.
    fn discard(&mut self) -> Result<()> {
        for name in fs::names_in(&self.folder).iter().filter(|name| *name != "state.json") {
            fs::remove(&self.folder.join(name))?;
        }
        self.state = State::default();
        fs::remove(&self.folder.join("state.json"))
    }

    /// Writes a commit's files only to be looked at, and gives the project's folder among them.
    pub fn load_files(&self, commit: &CommitId) -> Result<PathBuf> {
        self.checkout().reset(commit, &[])?;
        Ok(self.directory())
    }

    /// Copies in the commit hooks from the user's `.git/hooks`, which no commit holds. The next load removes them.
    pub fn copy_installed_hooks(&self) -> Result<()> {
        let files = self.folder.join("files");
        for name in ["pre-commit", "commit-msg"] {
            let Some(script) = self.environment.repository.installed_hook(name) else { continue };
            let path = fs::clear_path(&files, format!(".git/hooks/{name}"))?;
            fs::create_with_mode(&path, script.as_bytes(), 0o755)?;
        }
        Ok(())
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
}
