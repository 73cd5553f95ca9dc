//! The options of a run. They are stored in its journal, so that it can be resumed as it was started.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agent_ref::{AgentRef, chosen_or_default};
use super::allowlist::{Allowlist, unlisted};
use super::steps::{Arrangement, Part, Step, StepAction};
use crate::agent::{Agent, Thresholds};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::BranchName;
use crate::base::text;
use crate::factory::Factory;
use crate::host::mask;
use crate::remote::outside_gate::OutsideGate;
use crate::run::checkouts::Isolation;
use crate::spec::{AgentAndModel, Budget, Spec, SpecId, TimeLimit};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    pub agent: Option<AgentRef>,
    pub model: Option<String>,
    pub reviewer: Option<AgentRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer_model: Option<String>,
    /// Who takes over, in turn. Empty leaves that to the spec and the settings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub escalate: Vec<AgentAndModel>,
    pub holdout: Option<PathBuf>,
    pub limits: Limits,
    pub isolation: Isolation,
    pub accept: bool,
    pub stack: bool,
    pub delivery: Option<Delivery>,
    pub gates: Vec<OutsideGate>,
    pub thresholds: Option<Thresholds>,
    pub arrangement: Option<Arrangement>,
    #[serde(rename = "permit")]
    pub allowlist: Option<Allowlist>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tests_first: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub budget: Budget,
    pub silence: Option<TimeLimit>,
    /// The longest wait for a usage limit.
    pub wait: Option<TimeLimit>,
}

/// Where finished work is published.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub remote: String,
    pub pull_request: bool,
    pub claim: bool,
    /// The branch to merge into. `None` is the current one.
    pub target: Option<BranchName>,
    pub branch_prefix: Option<String>,
    pub title: Option<String>,
}

impl RunOptions {
    /// These options for a spec that has run before: who works on it and what judges it stay, unless given anew.
    pub fn after(&self, earlier: &Self) -> Self {
        // A model belongs to the agent that it was chosen for.
        let earlier_model = if self.agent.is_none() { earlier.model.clone() } else { None };
        let reviewing = if self.reviewer.is_some() { self } else { earlier };
        Self {
            agent: self.agent.clone().or(earlier.agent.clone()),
            model: self.model.clone().or(earlier_model),
            reviewer: reviewing.reviewer.clone(),
            reviewer_model: reviewing.reviewer_model.clone(),
            escalate: if self.escalate.is_empty() { earlier.escalate.clone() } else { self.escalate.clone() },
            holdout: self.holdout.clone().or(earlier.holdout.clone()),
            gates: if self.gates.is_empty() { earlier.gates.clone() } else { self.gates.clone() },
            thresholds: self.thresholds.or(earlier.thresholds),
            arrangement: self.arrangement.clone().or(earlier.arrangement.clone()),
            allowlist: self.allowlist.clone().or(earlier.allowlist.clone()),
            ..self.clone()
        }
    }

    /// The arrangement's steps, else a spec's: work, then the checks. A reviewer and gates come after either.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = match &self.arrangement {
            Some(arrangement) => arrangement.steps.clone(),
            None => {
                let work = Part { agent: self.agent.clone(), model: self.model.clone(), ..Part::default() };
                vec![Step::new("work", StepAction::Work(work)), Step::new("the checks", StepAction::Judge)]
            }
        };
        let has_review = steps.iter().any(|step| matches!(step.action, StepAction::Review(_)));
        if self.reviewer.is_some() && !has_review {
            let review = Part { agent: self.reviewer.clone(), model: self.reviewer_model.clone(), ..Part::default() };
            steps.push(Step::new("review", StepAction::Review(review)));
        }
        for gate in &self.gates {
            steps.push(Step::new(&gate.id, StepAction::Gate(gate.clone())));
        }
        steps
    }

    /// The parts of those who take over, in turn.
    pub fn successors(&self) -> Vec<Part> {
        let part = |next: &AgentAndModel| Part {
            agent: Some(AgentRef::Named(next.agent.clone())),
            model: next.model.clone(),
            ..Part::default()
        };
        self.escalate.iter().map(part).collect()
    }

    /// Whether the same agents would build, in the same order.
    pub fn has_the_builders_of(&self, other: &Self) -> bool {
        self.agent == other.agent && self.model == other.model && self.escalate == other.escalate
    }

    /// The agent that plays a part in a step.
    pub fn agent_of(&self, part: &Part, spec: Option<&Spec>, factory: &Factory) -> Result<Agent> {
        chosen_or_default(part.agent.as_ref().or(self.agent.as_ref()), spec, factory)
    }

    /// Fails if a registry is in force, and does not list something that the work would use. It starts no process.
    pub fn require_allowed(&self, spec: Option<&Spec>, factory: &Factory) -> Result<()> {
        let Some(allowlist) = &self.allowlist else { return Ok(()) };
        for part in self.steps().iter().filter_map(Step::part).chain(&self.successors()) {
            allowlist.require_agent(&self.agent_of(part, spec, factory)?)?;
            if let Some(model) = &part.model {
                allowlist.require_model(model)?;
            }
        }
        allowlist.require_commands(spec, &factory.settings)?;
        if self.holdout.is_some() {
            return Err(unlisted("held-out checks"));
        }
        if let Some(spec) = spec {
            allowlist.require_budget(spec.budget)?;
        }
        allowlist.require_budget(self.limits.budget)
    }

    /// Fails if an agent's shell line was stored without its secret, and has not been given again.
    pub fn require_whole_commands(&self, id: &SpecId) -> Result<()> {
        let mut flags = Vec::new();
        let mut lines = Vec::new();
        for step in self.steps() {
            let Some(part) = step.part() else { continue };
            let Some(AgentRef::Masked(line)) = part.agent.as_ref().or(self.agent.as_ref()) else { continue };
            flags.push(if step.is_work() { "--agent-command 'LINE'" } else { "--reviewer-command 'LINE'" });
            lines.push(format!("`{}`", text::one_line(line)));
        }
        if lines.is_empty() {
            return Ok(());
        }
        let message = format!("a command of its last run held a secret, which was not stored: {}", lines.join(", "));
        let hint = if self.arrangement.is_some() {
            "run the command that first started it again".to_owned()
        } else {
            let accept = if self.accept { " --accept" } else { "" };
            format!("give it again: `{} {}{accept}`", id.command("run"), flags.join(" "))
        };
        Err(Error::refused(Code::NoAgent, message).hint(hint))
    }

    /// A copy that may be stored. A shell line that holds a secret is masked, and must be typed again.
    pub fn without_secrets(&self) -> Self {
        let forget_secret = |agent: &mut Option<AgentRef>| {
            if let Some(AgentRef::Line(line)) = agent
                && mask::words(line).contains(mask::MASKED)
            {
                *agent = Some(AgentRef::Masked(mask::stored(line)));
            }
        };
        let mut stored = self.clone();
        forget_secret(&mut stored.agent);
        forget_secret(&mut stored.reviewer);
        if let Some(arrangement) = &mut stored.arrangement {
            for step in &mut arrangement.steps {
                if let StepAction::Work(part) | StepAction::Review(part) = &mut step.action {
                    forget_secret(&mut part.agent);
                }
            }
        }
        stored
    }
}
