//! The acts of the line. This is the only code that moves a spec.

mod acceptance_facts;
mod acceptance_rules;
mod act;
mod archive;
mod attach;
pub mod caller;
pub mod catalog;
mod changes;
mod checkout_work;
mod committed_spec;
mod decide;
mod definitions;
mod dispatch;
pub mod grill;
pub mod housekeeping;
mod init;
mod judgements;
mod landing;
pub mod lifecycle;
mod locked;
mod mandate;
mod new;
mod others_work;
pub mod prompt;
mod request;
mod review;
mod set_aside;
mod sibling;
mod since;
pub mod team_guards;
mod tool_files;
mod transition;
pub mod validate;
mod verify;
mod view;

use std::path::{Path, PathBuf};

pub use acceptance_rules::AcceptanceRules;
pub use archive::Archived;
pub use changes::Sides;
pub use checkout_work::CheckoutWork;
pub use committed_spec::Authorship;
pub use dispatch::{DispatchOrder, DispatchProgress, Dispatched, Dispatches, Mode};
pub use init::{Existing, Initialised, add_tool_files, init};
pub use judgements::{Recording, current_judgement, judged};
pub use landing::Landing;
pub use locked::{LockedQueue, LockedSpec};
pub use mandate::{Mandate, Overruled, Shown, ShownWork};
pub use new::{Draft, UsedIds, draft_text};
pub use request::Request;
pub use review::InReview;
pub use since::archived_since;
pub use transition::Moved;
pub use verify::{TreeChecker, Verified};
pub use view::{DependencyCause, Detail, RunSummary, Summary};

use crate::agent::Agent;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::lifecycle::Caller;
use crate::factory::team_guards::TeamGuards;
use crate::spec::Spec;

/// A project, its settings, and who is acting on it.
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
        let settings = Settings::load(&project)?;
        Ok(Self { settings, team_guards: TeamGuards::load(&project)?, project, caller, cwd: cwd.to_owned() })
    }

    /// The same factory with the settings as they are now, for a process that lives long.
    pub fn reopened(&self) -> Result<Self> {
        Self::open(&self.cwd, self.caller)
    }

    /// The agent that was asked for, else the spec's, else the settings'.
    pub fn agent_for(&self, spec: Option<&Spec>, asked_for: Option<&Agent>) -> Result<Agent> {
        if let Some(agent) = asked_for {
            return Ok(agent.clone());
        }
        let name = spec.and_then(|spec| spec.agent.as_deref()).unwrap_or(&self.settings.agent);
        Agent::named(name, &self.settings)
    }
}
