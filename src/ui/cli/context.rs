//! What every command is given beside its own arguments.

use std::path::PathBuf;

use super::console::Console;
use crate::base::error::{Exit, Result};
use crate::breaker::Tuning;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::engine::Actor;
use crate::factory::Factory;

/// What every command starts from.
pub struct Context {
    pub cwd: PathBuf,
    pub actor: Option<Actor>,
    pub console: Console,
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        Project::find(&self.cwd)
    }

    /// The breaker works outside a factory too.
    pub fn breaker_settings(&self) -> Result<Tuning> {
        Ok(self.project().ok().as_ref().map(Settings::load).transpose()?.unwrap_or_default().breaker)
    }

    pub fn factory(&self) -> Result<Factory> {
        Factory::open(&self.cwd, crate::factory::caller::identify(self.actor)?)
    }
}

/// For a command that only a signal ends, which therefore needs no message.
pub fn until_a_signal(ended: Result<Exit>) -> Result<Exit> {
    ended.or_else(|error| if error.is_interruption() { Ok(error.exit) } else { Err(error) })
}
