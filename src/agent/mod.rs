//! The coding agents that the factory can drive: their command lines, and what they report.

mod claude;
mod codex;
mod report;
mod session;

pub use report::{Activity, Usage};
pub use session::Session;

use crate::error::{Error, Result};
use crate::evidence::Mask;
use crate::host::process;
use crate::settings::{self, Settings};

#[derive(Debug, Clone)]
pub struct Agent {
    pub name: String,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    Claude,
    Codex,
    Command(Vec<String>),
    /// Named by a spec but not set up: a prompt can be written for it, and no more.
    Unknown,
}

impl Agent {
    pub fn named(name: &str, settings: &Settings) -> Result<Self> {
        let name = settings::parse_agent_name(name)
            .map_err(|fault| Error::usage("unknown-agent", fault).hint("name claude, codex or one of your own"))?;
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
        Self { name: "command".into(), kind: Kind::Command(process::shell(line)) }
    }

    pub fn require_known(self) -> Result<Self> {
        if !matches!(self.kind, Kind::Unknown) {
            return Ok(self);
        }
        let name = &self.name;
        Err(Error::usage("unknown-agent", format!("the agent `{name}` is not configured")).hint(format!(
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
        match &self.kind {
            Kind::Claude => claude::command(),
            Kind::Codex => codex::command(),
            Kind::Command(command) => command.clone(),
            Kind::Unknown => Vec::new(),
        }
    }
}
