//! What a registry allows a run: the only agents, checks and credentials, and the most that may be spent.

use serde::{Deserialize, Serialize};

use super::agent_ref::AgentRef;
use crate::agent::Agent;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::settings::Settings;
use crate::host::{env, mask};
use crate::spec::{Budget, Check, Spec};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Allowlist {
    pub agents: Vec<AgentRef>,
    /// The models that may be named. `None` allows any.
    pub models: Option<Vec<String>>,
    pub checks: Vec<Check>,
    pub ceiling: Budget,
    /// The variables that hold an agent's credentials.
    pub for_agents: Vec<String>,
    /// The variables that may hold the forge's token.
    pub for_publishing: Vec<String>,
}

/// The refusal of something that the registry does not list.
pub fn unlisted(what: impl std::fmt::Display) -> Error {
    Error::refused(Code::Unlisted, format!("the registry does not list {what}")).hint("ask whoever keeps the registry")
}

impl Allowlist {
    /// Compares what would run, since the repository's settings can give any name to any command.
    pub fn require_agent(&self, agent: &Agent) -> Result<()> {
        let command = agent.command();
        for listed in &self.agents {
            let Ok(listed) = listed.resolve(&Settings::default()) else { continue };
            if listed.command() == command || listed.typed_line().and_then(shlex::split).as_ref() == Some(&command) {
                return Ok(());
            }
        }
        Err(unlisted(format!("the agent `{}`", agent.typed_line().unwrap_or(&agent.name))))
    }

    pub fn require_model(&self, model: &String) -> Result<()> {
        match &self.models {
            Some(listed) if !listed.contains(model) => Err(unlisted(format!("the model `{model}`"))),
            _ => Ok(()),
        }
    }

    /// Holds the spec's checks, the regression checks, the linters, the hooks and set-up to the list.
    pub fn require_commands(&self, spec: Option<&Spec>, settings: &Settings) -> Result<()> {
        let mut commands = Vec::new();
        if let Some(spec) = spec {
            commands.extend_from_slice(spec.verification.checks());
        }
        commands.extend_from_slice(&settings.regression.0);
        commands.extend_from_slice(&settings.lint.0);
        let hooks = [settings.commit.hook(), settings.commit.message_check()];
        commands.extend(hooks.into_iter().flatten().map(|line| Check::shell("", line)));
        if let Some(setup) = &settings.setup
            && !setup.trim().is_empty()
        {
            commands.push(Check::shell("", setup));
        }
        for command in commands {
            if !self.checks.iter().any(|listed| listed.run == command.run && listed.env == command.env) {
                return Err(unlisted(format!("the command `{}`", text::one_line(&command.run))));
            }
        }
        Ok(())
    }

    pub fn require_budget(&self, budget: Budget) -> Result<()> {
        for ((name, asked), (_, most)) in budget.figures().into_iter().zip(self.ceiling.figures()) {
            if let Some(most) = most
                && asked > Some(most)
            {
                return Err(unlisted(format!("a budget of more than {most} {name}")));
            }
        }
        Ok(())
    }

    /// The secrets in this process's environment that no agent is bound to.
    pub fn unbound_secrets(&self) -> impl Iterator<Item = String> {
        env::vars().map(|(name, _)| name).filter(|name| mask::is_secret_name(name) && !self.for_agents.contains(name))
    }
}
