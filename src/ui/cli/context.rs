//! What every command is given beside its own arguments.

use std::path::PathBuf;

use super::console::Console;
use crate::base::error::{Exit, Result};
use crate::breaker::Tuning;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::engine::Actor;
use crate::factory::{Factory, caller};

/// What every command starts from.
pub struct Context {
    pub cwd: PathBuf,
    /// Who `--actor` says is acting.
    pub actor: Option<Actor>,
    pub console: Console,
    /// Describes the whole command line, for the commands that document it.
    pub command_line: fn() -> clap::Command,
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        let project = Project::find(&self.cwd)?;
        // For the secrets of the copied files. A command that needs the settings reports their faults.
        let _ = Settings::load(&project);
        Ok(project)
    }

    /// The project's settings for the breaker, or the defaults, since the breaker works outside a factory too.
    pub fn breaker_settings(&self) -> Result<Tuning> {
        let settings = match Project::find(&self.cwd) {
            Ok(project) => Settings::load(&project)?,
            Err(_) => Settings::default(),
        };
        Ok(settings.breaker)
    }

    pub fn factory(&self) -> Result<Factory> {
        Factory::open(&self.cwd, caller::identify(self.actor)?)
    }
}

/// Drops the message of an interruption, for a command that only a signal ends.
pub fn until_a_signal(ended: Result<Exit>) -> Result<Exit> {
    match ended {
        Err(error) if error.is_interruption() => Ok(error.exit),
        ended => ended,
    }
}
