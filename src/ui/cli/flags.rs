//! Flags that several commands share.

use crate::agent::Agent;
use crate::base::error::Result;
use crate::config::settings::Settings;
use crate::factory::Request;
use crate::host::sandbox::{Backend, Network};
use crate::run::checkouts::Isolation;
use crate::run::{AgentRef, Limits, RunOptions};
use crate::spec::{Amount, Budget};

#[derive(clap::Args)]
pub struct SpecName {
    /// The spec: its id, file name, path or a unique prefix
    #[arg(value_name = "ID")]
    pub name: String,
}

#[derive(clap::Args)]
pub struct AgentName {
    /// claude, codex, gemini, opencode, copilot, or a name under [agents] in factory.toml [default: the spec's, else the settings']
    #[arg(long, value_name = "AGENT")]
    agent: Option<String>,
}

impl AgentName {
    pub fn resolve(&self, settings: &Settings) -> Result<Option<Agent>> {
        let Some(name) = &self.agent else { return Ok(None) };
        Ok(Some(Agent::named(name, settings)?.require_known()?))
    }
}

#[derive(clap::Args)]
pub struct AgentChoice {
    #[command(flatten)]
    name: AgentName,
    /// A shell line to use as the agent; it gets the prompt on stdin
    #[arg(long, value_name = "SHELL LINE", conflicts_with = "agent", value_parser = not_blank)]
    agent_command: Option<String>,
}

impl AgentChoice {
    pub fn reference(&self) -> Option<AgentRef> {
        self.agent_command.clone().map(AgentRef::Line).or(self.name.agent.clone().map(AgentRef::Named))
    }

    pub fn resolve(&self, settings: &Settings) -> Result<Option<Agent>> {
        let Some(agent) = self.reference() else { return Ok(None) };
        Ok(Some(agent.resolve(settings)?))
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct Sandboxing {
    /// `none` gives commands all of your rights [default: the first in host policy that works]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    sandbox: Option<Backend>,
    /// What checks may reach [default: host policy's, else none]
    #[arg(long, value_name = "MODE", ignore_case = true)]
    network: Option<Network>,
}

impl From<Sandboxing> for Isolation {
    fn from(Sandboxing { sandbox, network }: Sandboxing) -> Self {
        Self { sandbox, network, is_network_typed: network.is_some(), preferred: None }
    }
}

/// For work that an agent does with nobody watching.
#[derive(clap::Args)]
pub struct Unattended {
    #[command(flatten)]
    agent: AgentChoice,
    /// The agent's model
    #[arg(long, value_parser = not_blank)]
    model: Option<String>,
    /// For each piece of work [default: 60]
    #[arg(long, value_name = "N")]
    max_minutes: Option<Amount>,
    /// For each piece of work [default: 20]
    #[arg(long, value_name = "N")]
    max_usd: Option<Amount>,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

impl Unattended {
    pub fn options(&self) -> RunOptions {
        let limits = Limits {
            budget: Budget { minutes: self.max_minutes, usd: self.max_usd, ..Budget::default() },
            ..Limits::default()
        };
        RunOptions {
            agent: self.agent.reference(),
            model: self.model.clone(),
            limits,
            isolation: self.sandboxing.into(),
            ..RunOptions::default()
        }
    }
}

#[derive(clap::Args)]
pub struct Waiver {
    /// Pass this one guard by your own word (humans only); the waiver is recorded
    #[arg(long, value_name = "GUARD", requires = "reason")]
    waive: Option<String>,
    /// Why the guard is waived
    #[arg(long, value_name = "TEXT", requires = "waive", value_parser = not_blank, allow_hyphen_values = true)]
    reason: Option<String>,
}

impl From<Waiver> for Request {
    fn from(Waiver { waive, reason }: Waiver) -> Self {
        Self { reason, waive, ..Self::default() }
    }
}

pub fn not_blank(typed: &str) -> Result<String, &'static str> {
    if typed.trim().is_empty() { Err("it is empty") } else { Ok(typed.to_owned()) }
}
