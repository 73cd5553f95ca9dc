//! An agent as a person chose it: by its name, or as a shell line.

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::base::error::Result;
use crate::config::settings::Settings;
use crate::factory::Factory;
use crate::spec::Spec;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentRef {
    Named(String),
    Line(String),
    /// A line that held a secret, as a journal keeps it: masked, so it can be shown and never run.
    Masked(String),
}

impl AgentRef {
    pub fn resolve(&self, settings: &Settings) -> Result<Agent> {
        match self {
            Self::Named(name) => Agent::named(name, settings)?.require_known(),
            Self::Line(line) | Self::Masked(line) => Ok(Agent::shell_line(line)),
        }
    }
}

/// The agent that was chosen, else the spec's, else that of the settings.
pub fn chosen_or_default(chosen: Option<&AgentRef>, spec: Option<&Spec>, factory: &Factory) -> Result<Agent> {
    match chosen {
        Some(chosen) => chosen.resolve(&factory.settings),
        None => factory.agent_for(spec, None),
    }
}
