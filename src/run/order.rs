//! What a `run` was asked to do.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::error::Result;
use crate::mask::Mask;
use crate::settings::Settings;
use crate::spec::{Budget, TimeLimit};
use crate::workspace::Isolation;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    Next,
    All,
    Named(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct Order {
    pub selection: Selection,
    pub jobs: NonZeroUsize,
    pub choices: Choices,
    /// For all the specs together.
    pub total: Budget,
    /// Check the candidate again on a fresh base, and those stacked on it, before any agent is called.
    pub rebase: bool,
    /// With `rebase`: a red check or a conflict ends the run.
    pub without_agent: bool,
    /// What came with the dispatch.
    pub request: crate::factory::Request,
}

impl Order {
    pub fn of(selection: Selection, choices: Choices) -> Self {
        let (total, request) = Default::default();
        Self { selection, jobs: NonZeroUsize::MIN, choices, total, rebase: false, without_agent: false, request }
    }
}

/// Kept with a run, so that it can be resumed as it was started.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub agent: Option<AgentRef>,
    pub model: Option<String>,
    pub reviewer: Option<AgentRef>,
    pub holdout: Option<PathBuf>,
    pub limits: Limits,
    pub isolation: Isolation,
    pub accept: bool,
    pub stack: bool,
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

impl Choices {
    /// Who works on a spec and what judges it stay as they were, unless they are given anew.
    pub(super) fn after(&self, earlier: &Self) -> Self {
        Self {
            agent: self.agent.clone().or(earlier.agent.clone()),
            model: self.model.clone().or(earlier.model.clone().filter(|_| self.agent.is_none())),
            reviewer: self.reviewer.clone().or(earlier.reviewer.clone()),
            holdout: self.holdout.clone().or(earlier.holdout.clone()),
            ..self.clone()
        }
    }

    /// A shell line that holds a secret is not stored, and must be typed again.
    pub(super) fn storable(&self, mask: &Mask) -> Self {
        let kept = |agent: &Option<AgentRef>| {
            agent.clone().filter(|agent| !matches!(agent, AgentRef::Line(line) if mask.finds_secret(line)))
        };
        Self { agent: kept(&self.agent), reviewer: kept(&self.reviewer), ..self.clone() }
    }
}
