//! What each agent and model of a run has spent, and who took over from whom.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Figure, Usage};
use crate::spec::AgentAndModel;

/// What one agent spent with one model, as a builder or as a reviewer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Share {
    pub agent: String,
    /// `None` is the agent's own default.
    pub model: Option<String>,
    /// As much as it reported.
    pub usage: Usage,
    /// The figures that it left out in some session, and that are therefore too low.
    pub unreported: Vec<Figure>,
}

impl Share {
    /// For work of which nobody knows what it cost.
    pub fn unknown(agent: String, model: Option<String>) -> Self {
        Self { agent, model, usage: Usage::default(), unreported: Figure::ALL.into() }
    }

    pub fn spender(&self) -> AgentAndModel {
        AgentAndModel { agent: self.agent.clone(), model: self.model.clone() }
    }

    /// Adds it to the share of the same agent and model, or else to the end.
    pub fn add_to(self, shares: &mut Vec<Self>) {
        let Some(same) = shares.iter_mut().find(|share| share.agent == self.agent && share.model == self.model) else {
            return shares.push(self);
        };
        same.usage = same.usage.plus(self.usage);
        same.unreported = Self::unreported_among(&[same.clone(), self]);
    }

    /// The figures that any of them left out.
    pub fn unreported_among(shares: &[Self]) -> Vec<Figure> {
        let is_unreported = |figure: &Figure| shares.iter().any(|share| share.unreported.contains(figure));
        Figure::ALL.into_iter().filter(is_unreported).collect()
    }
}

/// Shares added up.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Sum {
    #[serde(flatten)]
    pub usage: Usage,
    /// The figures that some agent left out, and that are therefore too low.
    pub unreported: Vec<Figure>,
}

impl Sum {
    pub fn of(shares: &[Share]) -> Self {
        let usage = shares.iter().fold(Usage::default(), |sum, share| sum.plus(share.usage));
        Self { usage, unreported: Share::unreported_among(shares) }
    }
}

/// One agent or model taking a run over from another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    /// The iterations that were done by then.
    pub after_iterations: u32,
    pub from: AgentAndModel,
    pub to: AgentAndModel,
    pub reason: String,
}

impl Handover {
    pub fn describe(&self) -> String {
        format!("{} took over from {}: {}", self.to, self.from, self.reason)
    }
}
