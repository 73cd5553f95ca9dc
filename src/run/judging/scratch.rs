//! A workspace for one judgement, with the sandbox that its commands run in.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::host::git::Repository;
use crate::host::{fs, signals};
use crate::run::checkouts::warm::Warmth;
use crate::run::checkouts::{self, Isolation, Role, RunEnvironment, SandboxedCheckout, spares};
use crate::run::steps::known_results::KnownResults;

const FOLDER: &str = "judging";

/// How the checks of a change are confined.
#[derive(Debug, Clone, Copy)]
pub enum Confining {
    /// In the sandbox, or not at all.
    Always(Isolation),
    /// The code is in the user's own checkout. Where no sandbox works, it runs with their rights, as under `verify`.
    WherePossible(Isolation),
    /// With the user's rights, and with what they have installed.
    Never,
}

pub struct Scratch {
    pub environment: RunEnvironment,
    /// Why no sandbox is used, though one was wanted.
    pub why_unconfined: Option<String>,
    pub warmth: Warmth,
    pub known: KnownResults,
    /// A folder further down, since a checkout looks for spare files beside its workspace.
    workspace: PathBuf,
    folder: TempDir,
    /// Tells the next command that the folder is in use.
    _lock: fs::Lock,
}

impl Scratch {
    pub fn open(repository: &Repository, project: &Project, settings: &Settings, confining: Confining) -> Result<Self> {
        signals::catch();
        let unconfined = |why_unconfined| {
            let environment = RunEnvironment::with_the_user_s_rights(repository.clone(), project, settings)?;
            let folder = fs::temp_dir("loop-factory-judging-")?;
            Self::in_folder(folder, environment, why_unconfined)
        };
        let confined = |isolation| Self::confined(repository, project, settings, isolation);
        match confining {
            Confining::Always(isolation) => confined(isolation),
            Confining::WherePossible(isolation) => match confined(isolation) {
                // Inside an agent's own sandbox, the first sign is that the folder of workspaces cannot be written.
                Err(error)
                    if matches!(error.code, Code::NoSandbox | Code::UnfitHost | Code::Io)
                        && !isolation.asks_to_confine() =>
                {
                    unconfined(Some(error.message.lines().next().unwrap_or_default().to_owned()))
                }
                opened => opened,
            },
            Confining::Never => unconfined(None),
        }
    }

    fn confined(repository: &Repository, project: &Project, settings: &Settings, isolation: Isolation) -> Result<Self> {
        let environment = RunEnvironment::open_on(repository.clone(), project, settings, isolation)?;
        let all = checkouts::state_dir()?.join(FOLDER);
        fs::make_dir(&all)?;
        // Held until the new folder has its own lock, so that no other command takes it for abandoned.
        let _turn = fs::lock(&all)?;
        remove_abandoned(&all)?;
        let folder = fs::temp_dir_in(&all, "")?;
        Self::in_folder(folder, environment, None)
    }

    fn in_folder(folder: TempDir, environment: RunEnvironment, why_unconfined: Option<String>) -> Result<Self> {
        Ok(Self {
            warmth: Warmth::on(&environment, None),
            known: KnownResults::default(),
            workspace: fs::canonical(folder.path())?.join("work"),
            _lock: fs::lock(folder.path())?,
            environment,
            why_unconfined,
            folder,
        })
    }

    /// Lets its checkouts start warm, from this commit of the user's.
    pub fn standing_on(mut self, origin: Option<CommitId>) -> Self {
        self.warmth = Warmth::on(&self.environment, origin);
        self
    }

    pub fn checkout(&self, role: Role) -> SandboxedCheckout<'_> {
        let mut checkout = SandboxedCheckout::open(&self.environment, &self.workspace, role);
        checkout.warmth = Some(&self.warmth);
        checkout
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        spares::salvage_warm(&self.workspace);
        // A tool may leave read-only folders, which `TempDir` cannot remove. The next command removes what is left.
        let _ = fs::remove(self.folder.path());
    }
}

/// Removes the workspaces of commands that were killed.
fn remove_abandoned(all: &Path) -> Result<()> {
    for name in fs::names_in(all) {
        if let Some(_lock) = fs::try_lock(&all.join(&name)) {
            fs::remove(&all.join(&name))?;
        }
    }
    Ok(())
}
