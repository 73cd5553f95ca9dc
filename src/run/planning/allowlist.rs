//! What a registry allows a run: the only agents, checks and credentials, and the most that may be spent.

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::settings::Settings;
use crate::factory::Factory;
use crate::host::env;
use crate::host::mask::Mask;
use crate::run::{AgentRef, RunOptions};
use crate::spec::{Budget, Check, Spec};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Allowlist {
    pub agents: Vec<AgentRef>,
    /// `None` allows any.
    pub models: Option<Vec<String>>,
    pub checks: Vec<Check>,
    pub ceiling: Budget,
    /// The variables that hold an agent's credentials.
    pub for_agents: Vec<String>,
    /// Those that may hold the forge's token.
    pub for_publishing: Vec<String>,
}

pub fn unlisted(what: impl std::fmt::Display) -> Error {
    Error::refused(Code::Unlisted, format!("the registry does not list {what}")).hint("ask whoever keeps the registry")
}

impl Allowlist {
    /// It starts no process.
    pub fn require(&self, spec: &Spec, factory: &Factory, options: &RunOptions) -> Result<()> {
        let settings = &factory.settings;
        for step in options.steps() {
            let Some(part) = step.part() else { continue };
            self.require_agent(&options.agent_of(part, spec, factory)?)?;
            if let Some((model, listed)) = part.model.as_ref().zip(self.models.as_ref())
                && !listed.contains(model)
            {
                return Err(unlisted(format!("the model `{model}`")));
            }
        }
        let setup = settings.setup.iter().filter(|line| !line.trim().is_empty()).map(|line| Check::shell("", line));
        for check in spec.verification.checks().iter().chain(&settings.regression.0).cloned().chain(setup) {
            if !self.checks.iter().any(|listed| (&listed.run, &listed.env) == (&check.run, &check.env)) {
                return Err(unlisted(format!("the command `{}`", text::one_line(&check.run))));
            }
        }
        if options.holdout.is_some() {
            return Err(unlisted("held-out checks"));
        }
        for budget in [spec.budget, options.limits.budget] {
            for ((name, asked), (_, most)) in budget.figures().into_iter().zip(self.ceiling.figures()) {
                if let Some(most) = most.filter(|most| asked > Some(*most)) {
                    return Err(unlisted(format!("a budget of more than {most} {name}")));
                }
            }
        }
        Ok(())
    }

    /// By what would run, since the repository's settings can give any name to any command.
    fn require_agent(&self, agent: &Agent) -> Result<()> {
        let is_it = |listed: Agent| {
            listed.command() == agent.command() || listed.typed_line().and_then(shlex::split) == Some(agent.command())
        };
        let is_listed = self.agents.iter().filter_map(|listed| listed.resolve(&Settings::default()).ok()).any(is_it);
        if is_listed {
            Ok(())
        } else {
            Err(unlisted(format!("the agent `{}`", agent.typed_line().unwrap_or(&agent.name))))
        }
    }

    /// The secrets in this process's environment that no agent is bound to.
    pub fn unbound_secrets(&self) -> impl Iterator<Item = String> {
        env::vars().map(|(name, _)| name).filter(|name| Mask::is_secret_name(name) && !self.for_agents.contains(name))
    }
}
