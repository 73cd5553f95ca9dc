//! What a `run` was asked to do.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Thresholds};
use crate::base::error::Result;
use crate::config::settings::Settings;
use crate::factory::Factory;
use crate::host::mask::Mask;
use crate::remote::forge::Installation;
use crate::remote::outside_gate::OutsideGate;
use crate::run::checkouts::Isolation;
use crate::run::{Action, Allowlist, Arrangement, Delivery, Part, Step};
use crate::spec::{Budget, Spec, TimeLimit};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    Next,
    All,
    Named(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct RunRequest {
    pub selection: Selection,
    pub jobs: NonZeroUsize,
    pub options: RunOptions,
    /// For all the specs together.
    pub total: Budget,
    /// Check the candidate again on a fresh base, and those stacked on it, before any agent is called.
    pub rebase: bool,
    /// With `rebase`: a red check or a conflict ends the run.
    pub without_agent: bool,
    /// What came with the dispatch.
    pub dispatch: crate::factory::Request,
    /// A GitHub App's, in place of a token in the environment.
    pub installation: Option<Arc<Installation>>,
}

impl RunRequest {
    pub fn of(selection: Selection, options: RunOptions) -> Self {
        let (total, dispatch) = Default::default();
        Self {
            selection,
            jobs: NonZeroUsize::MIN,
            options,
            total,
            rebase: false,
            without_agent: false,
            dispatch,
            installation: None,
        }
    }
}

/// Kept with a run, so that it can be resumed as it was started.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    pub agent: Option<AgentRef>,
    pub model: Option<String>,
    pub reviewer: Option<AgentRef>,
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
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub budget: Budget,
    pub silence: Option<TimeLimit>,
    /// The longest wait for a usage limit.
    pub wait: Option<TimeLimit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentRef {
    Named(String),
    Line(String),
}

impl AgentRef {
    pub fn resolve(&self, settings: &Settings) -> Result<Agent> {
        match self {
            Self::Named(name) => Agent::named(name, settings)?.require_known(),
            Self::Line(line) => Ok(Agent::shell_line(line)),
        }
    }
}

impl RunOptions {
    /// Who works on a spec and what judges it stay as they were, unless they are given anew.
    pub fn after(&self, earlier: &Self) -> Self {
        Self {
            agent: self.agent.clone().or(earlier.agent.clone()),
            model: self.model.clone().or(earlier.model.clone().filter(|_| self.agent.is_none())),
            reviewer: self.reviewer.clone().or(earlier.reviewer.clone()),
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
        let work = Part { agent: self.agent.clone(), model: self.model.clone(), ..Part::default() };
        let usual = || vec![Step::new("work", Action::Work(work)), Step::new("the checks", Action::Judge)];
        let mut steps = self.arrangement.as_ref().map_or_else(usual, |arrangement| arrangement.steps.clone());
        if self.reviewer.is_some() && !steps.iter().any(|step| matches!(step.action, Action::Review(_))) {
            steps.push(Step::new("review", Action::Review(Part { agent: self.reviewer.clone(), ..Part::default() })));
        }
        steps.extend(self.gates.iter().map(|gate| Step::new(&gate.id, Action::Gate(gate.clone()))));
        steps
    }

    pub fn agent_of(&self, part: &Part, spec: &Spec, factory: &Factory) -> Result<Agent> {
        let chosen = part.agent.as_ref().or(self.agent.as_ref()).map(|agent| agent.resolve(&factory.settings));
        factory.agent_for(Some(spec), chosen.transpose()?.as_ref())
    }

    /// A shell line that holds a secret is not stored, and must be typed again.
    pub fn storable(&self, mask: &Mask) -> Self {
        let kept = |agent: &Option<AgentRef>| {
            agent.clone().filter(|agent| !matches!(agent, AgentRef::Line(line) if mask.finds_secret(line)))
        };
        let mut stored = Self { agent: kept(&self.agent), reviewer: kept(&self.reviewer), ..self.clone() };
        for step in stored.arrangement.iter_mut().flat_map(|arrangement| &mut arrangement.steps) {
            if let Action::Work(part) | Action::Review(part) = &mut step.action {
                part.agent = kept(&part.agent);
            }
        }
        stored
    }
}
