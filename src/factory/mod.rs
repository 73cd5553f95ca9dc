//! The acts of the line. This is the only code that moves a spec.

mod archive;
mod aside;
mod case;
mod dispatch;
mod init;
mod land;
mod new;
mod review;
mod since;
mod verify;
mod view;

use std::path::{Path, PathBuf};

pub use archive::Archived;
pub use case::{Case, Desk, Moved, Request};
pub use dispatch::{DispatchOrder, DispatchProgress, Dispatched, Dispatches, Mode};
pub use init::{Initialised, init};
pub use land::Landing;
pub use new::{Draft, UsedIds};
pub use review::InReview;
pub use since::archived_since;
pub use verify::Verified;
pub use view::{Detail, Summary};

use crate::agent::Agent;
use crate::error::Result;
use crate::lifecycle::Caller;
use crate::project::Project;
use crate::settings::Settings;
use crate::spec::Spec;
use crate::team_guards::TeamGuards;

#[derive(Debug, Clone)]
pub struct Factory {
    pub project: Project,
    pub settings: Settings,
    pub team_guards: TeamGuards,
    pub caller: Caller,
    /// What a spec's path is relative to.
    pub cwd: PathBuf,
}

impl Factory {
    pub fn open(cwd: &Path, caller: Caller) -> Result<Self> {
        let project = Project::find(cwd)?;
        Ok(Self {
            settings: Settings::load(&project)?,
            team_guards: TeamGuards::load(&project)?,
            project,
            caller,
            cwd: cwd.to_owned(),
        })
    }

    /// With the settings as they are now, for a process that lives long.
    pub fn reopened(&self) -> Result<Self> {
        Self::open(&self.cwd, self.caller)
    }

    /// The agent that was asked for, else the spec's, else the settings'.
    pub fn agent_for(&self, spec: Option<&Spec>, asked_for: Option<&Agent>) -> Result<Agent> {
        let name = spec.and_then(|spec| spec.agent.as_deref()).unwrap_or(&self.settings.agent);
        asked_for.cloned().map_or_else(|| Agent::named(name, &self.settings), Ok)
    }
}
