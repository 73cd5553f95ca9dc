//! An agent as the user names it: one that is built in, or a command of their own.

use super::assignment::Assignment;
use super::{claude, codex};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::settings;
use crate::config::settings::Settings;
use crate::host::mask::Mask;
use crate::host::{env, process};

#[derive(Debug, Clone)]
pub struct Agent {
    pub name: String,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone)]
pub(super) enum Kind {
    Claude,
    Codex,
    Command(Vec<String>),
    /// A shell line from the command line.
    Line(String),
    /// Named by a spec but not set up: a prompt can be written for it, and no more.
    Unknown,
}

impl Agent {
    pub fn named(name: &str, settings: &Settings) -> Result<Self> {
        let name = settings::parse_agent_name(name)
            .map_err(|fault| Error::usage(Code::UnknownAgent, fault).hint("name claude, codex or one of your own"))?;
        let custom = settings.agents.iter().find(|(key, _)| key.to_lowercase() == name);
        let kind = match (custom, name.as_str()) {
            (Some((_, custom)), _) if !custom.command.is_empty() => Kind::Command(custom.command.clone()),
            (_, "claude") => Kind::Claude,
            (_, "codex") => Kind::Codex,
            _ => Kind::Unknown,
        };
        Ok(Self { name, kind })
    }

    pub fn shell_line(line: &str) -> Self {
        Self { name: "command".into(), kind: Kind::Line(line.to_owned()) }
    }

    pub fn typed_line(&self) -> Option<&str> {
        if let Kind::Line(line) = &self.kind { Some(line) } else { None }
    }

    pub fn can_limit_tools(&self) -> bool {
        matches!(self.kind, Kind::Claude)
    }

    pub fn require_installed(&self) -> Result<()> {
        match self.clone().require_known()?.command().first() {
            Some(program) if !program.contains('/') && env::find_program(program).is_none() => {
                Err(Error::usage(Code::NoAgent, format!("`{program}` is not on PATH"))
                    .hint("install it, or choose another with `--agent`"))
            }
            _ => Ok(()),
        }
    }

    pub fn require_known(self) -> Result<Self> {
        if !matches!(self.kind, Kind::Unknown) {
            return Ok(self);
        }
        let name = &self.name;
        Err(Error::usage(Code::UnknownAgent, format!("the agent `{name}` is not configured")).hint(format!(
            "use `--agent claude` or `--agent codex`, or add `[agents.{name}]` with `command = [...]` to factory/factory.toml"
        )))
    }

    /// The command line as a tracked record may hold it.
    pub fn recorded_command(&self) -> Vec<String> {
        let mask = Mask::from_environment();
        self.command().iter().map(|word| mask.apply(word)).collect()
    }

    /// The command line that builds a change, with the prompt on stdin.
    pub fn command(&self) -> Vec<String> {
        self.command_line(None)
    }

    pub fn command_for(&self, assignment: &Assignment<'_>) -> Vec<String> {
        self.command_line(Some(assignment))
    }

    fn command_line(&self, assignment: Option<&Assignment<'_>>) -> Vec<String> {
        match &self.kind {
            Kind::Claude => claude::command(assignment),
            Kind::Codex => codex::command(assignment),
            Kind::Command(command) => command.clone(),
            Kind::Line(line) => process::shell(line),
            Kind::Unknown => Vec::new(),
        }
    }
}
