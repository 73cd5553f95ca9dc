//! An agent as the user names it: one that is built in, or a command of their own.

use std::collections::BTreeMap;
use std::path::Path;

use super::assignment::Assignment;
use super::built_in::BuiltIn;
use super::login::BorrowedLogin;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::settings;
use crate::config::settings::Settings;
use crate::host::{env, process};

#[derive(Debug, Clone)]
pub struct Agent {
    pub name: String,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    BuiltIn(BuiltIn),
    /// A command from the settings.
    Command(Vec<String>),
    /// A shell line from the command line.
    Line(String),
    /// Named by a spec but not set up: a prompt can be written for it, and no more.
    Unknown,
}

impl Agent {
    /// Finds an agent by name. A command in the settings takes the place of a built-in agent of that name.
    pub fn named(name: &str, settings: &Settings) -> Result<Self> {
        let name = settings::parse_agent_name(name).map_err(|fault| {
            Error::usage(Code::UnknownAgent, fault)
                .hint(format!("name {} or one of your own", BuiltIn::names().join(", ")))
        })?;
        let custom = settings.agents.iter().find(|(key, _)| key.to_lowercase() == name);
        let kind = match custom {
            Some((_, custom)) if !custom.command.is_empty() => Kind::Command(custom.command.clone()),
            _ => BuiltIn::named(&name).map_or(Kind::Unknown, Kind::BuiltIn),
        };
        Ok(Self { name, kind })
    }

    pub fn shell_line(line: &str) -> Self {
        Self { name: "command".into(), kind: Kind::Line(line.to_owned()) }
    }

    pub fn typed_line(&self) -> Option<&str> {
        if let Kind::Line(line) = &self.kind { Some(line) } else { None }
    }

    pub fn built_in(&self) -> Option<BuiltIn> {
        if let Kind::BuiltIn(built_in) = self.kind { Some(built_in) } else { None }
    }

    /// Whether the factory speaks its protocol, and so knows it for a coding agent that follows a prompt.
    pub fn is_driven(&self) -> bool {
        self.built_in().is_some()
    }

    /// Whether it is some other command, which has no protocol: all that it prints is its answer.
    pub(super) fn is_plain_command(&self) -> bool {
        matches!(self.kind, Kind::Command(_) | Kind::Line(_))
    }

    /// Its own names for each of `TOOL_KINDS`. `None` if it cannot be kept from any of its tools.
    pub fn tool_names(&self) -> Option<&'static BTreeMap<String, String>> {
        self.built_in()?.facts().tool_names.as_ref()
    }

    /// Whether a model may be of use to it. This goes by its name, so it holds for a wrapper in the settings too.
    pub fn can_use_model(&self, model: &str) -> bool {
        let Some(built_in) = BuiltIn::named(&self.name) else { return true };
        !built_in.facts().foreign_models.iter().any(|prefix| model.starts_with(prefix))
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
        let flags: Vec<String> = BuiltIn::ALL.iter().map(|agent| format!("`--agent {}`", agent.name)).collect();
        let flags = flags.join(" or ");
        Err(Error::usage(Code::UnknownAgent, format!("the agent `{name}` is not configured"))
            .hint(format!("use {flags}, or add `[agents.{name}]` with `command = [...]` to factory/factory.toml")))
    }

    /// Lends it its login in a private home. Without `stored_login`, it gets only its variables and settings.
    pub fn lend_login(&self, home: &Path, stored_login: bool) -> Result<BorrowedLogin> {
        match self.built_in() {
            Some(built_in) => BorrowedLogin::for_built_in(built_in, home, stored_login),
            None => Ok(BorrowedLogin::for_plain_command()),
        }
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
            Kind::BuiltIn(built_in) => {
                let mut words = vec![built_in.facts().program.clone()];
                words.extend(built_in.driver.arguments(assignment));
                words
            }
            Kind::Command(command) => command.clone(),
            Kind::Line(line) => process::shell(line),
            Kind::Unknown => Vec::new(),
        }
    }
}
