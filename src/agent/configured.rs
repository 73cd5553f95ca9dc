//! An agent as the user names it: one that is built in, or a command of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::acp::Dialect;
use super::assignment::Assignment;
use super::built_in::BuiltIn;
use super::driver::Driver;
use super::event::Event;
use super::facts::Facts;
use super::login::{Borrower, Loan, LoginQuirks, Terms};
use super::report::Report;
use super::usage::Figure;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::settings;
use crate::config::settings::{CustomAgent, Settings};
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
    /// A command from the settings that speaks the Agent Client Protocol.
    Acp(Vec<String>),
    /// A shell line from the command line.
    Line(String),
    /// Named by a spec but not set up: a prompt can be written for it, and no more.
    Unknown,
}

/// How the factory and an agent understand each other.
#[derive(Clone, Copy)]
pub(super) enum Protocol {
    Own(&'static dyn Driver),
    Acp(&'static Dialect),
    /// All that it prints is its answer.
    None,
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
            Some((_, CustomAgent::Command(words))) if !words.is_empty() => Kind::Command(words.clone()),
            Some((_, CustomAgent::Acp(words))) => Kind::Acp(words.clone()),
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

    /// The built-in agent that it is, or whose program the settings start with other arguments.
    pub fn built_in(&self) -> Option<BuiltIn> {
        match &self.kind {
            Kind::BuiltIn(built_in) => Some(*built_in),
            Kind::Acp(words) => BuiltIn::all().iter().copied().find(|agent| {
                let facts = agent.facts();
                facts.acp.is_some() && words.first() == Some(&facts.program)
            }),
            Kind::Command(_) | Kind::Line(_) | Kind::Unknown => None,
        }
    }

    pub(super) fn protocol(&self) -> Protocol {
        let built_in = self.built_in();
        if let Some(driver) = built_in.and_then(BuiltIn::driver) {
            return Protocol::Own(driver);
        }
        match built_in.and_then(|agent| agent.facts().acp.as_ref()) {
            Some(dialect) => Protocol::Acp(dialect),
            None if matches!(self.kind, Kind::Acp(_)) => Protocol::Acp(Dialect::standard()),
            None => Protocol::None,
        }
    }

    /// Whether the factory speaks its protocol, and so knows it for a coding agent that follows a prompt.
    pub fn is_driven(&self) -> bool {
        !matches!(self.protocol(), Protocol::None)
    }

    /// The figures that it is known never to report.
    pub fn never_reports(&self) -> Vec<Figure> {
        let reports = match self.built_in() {
            Some(built_in) => built_in.facts().reports.as_slice(),
            // The protocol has a place for the cost, and no settled one for tokens.
            None if self.is_driven() => &[Figure::Usd],
            None => &[],
        };
        Figure::ALL.into_iter().filter(|figure| !reports.contains(figure)).collect()
    }

    /// Fills in what a session spent, from the agent's own files in its private home, if its stream never said.
    pub fn complete_usage(&self, report: &mut Report, home: &Path) {
        if let Protocol::Own(driver) = self.protocol()
            && !report.has_total
            && let Some(usage) = report.conversation.as_ref().and_then(|id| driver.recorded_usage(home, id))
        {
            report.record(&Event::Total(usage));
        }
    }

    /// What its program needs that is installed beside it.
    pub fn companions(&self) -> Vec<PathBuf> {
        let Some(facts) = self.built_in().map(BuiltIn::facts) else { return Vec::new() };
        let Some(program) = env::find_program(&facts.program).and_then(|path| path.canonicalize().ok()) else {
            return Vec::new();
        };
        facts.beside_program.iter().map(|name| program.with_file_name(name)).collect()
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
        let hint = format!(
            "name one of {}, or add `[agents.{name}]` with `command = [...]` or `acp = [...]` to factory/factory.toml",
            BuiltIn::names().join(", ")
        );
        Err(Error::usage(Code::UnknownAgent, format!("the agent `{name}` is not configured")).hint(hint))
    }

    /// What to do when nothing is found to lend it.
    pub fn way_to_a_login(&self) -> String {
        match self.built_in() {
            Some(agent) => format!("a login in a keychain cannot be lent, so {}", agent.facts().login.way_out),
            None => {
                format!("name its `login` files or its `env` variables under `[agents.{}]` in host policy", self.name)
            }
        }
    }

    /// Finds its login and its settings. It writes nothing, and runs nothing.
    pub fn loan(&self, terms: &Terms<'_>) -> Loan {
        let borrower = |agent: BuiltIn| Borrower {
            login: &agent.facts().login,
            quirks: agent.driver().map(|driver| driver as &dyn LoginQuirks),
        };
        let logins: Vec<_> = BuiltIn::all().iter().map(|agent| &agent.facts().login).collect();
        Loan::gather(self.built_in().map(borrower), &logins, terms)
    }

    /// The command line that builds a change.
    pub fn command(&self) -> Vec<String> {
        self.command_line(None)
    }

    pub fn command_for(&self, assignment: &Assignment<'_>) -> Vec<String> {
        self.command_line(Some(assignment))
    }

    fn command_line(&self, assignment: Option<&Assignment<'_>>) -> Vec<String> {
        let mut words = match &self.kind {
            Kind::BuiltIn(built_in) => {
                let Facts { program, acp, .. } = built_in.facts();
                [program].into_iter().chain(acp.iter().flat_map(|dialect| &dialect.arguments)).cloned().collect()
            }
            Kind::Command(words) | Kind::Acp(words) => words.clone(),
            Kind::Line(line) => process::shell(line),
            Kind::Unknown => Vec::new(),
        };
        match (self.protocol(), assignment) {
            (Protocol::Own(driver), _) => words.extend(driver.arguments(assignment)),
            (Protocol::Acp(dialect), Some(assignment)) => words.extend(dialect.flags_for(assignment)),
            (Protocol::Acp(_), None) | (Protocol::None, _) => {}
        }
        words
    }
}
