//! What all of a spec's runs took, from its tracked manifests.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Manifest, Status, Trace};
use crate::config::project::Project;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Effort {
    /// The last that was given it.
    pub agent: Option<String>,
    pub iterations: u32,
    pub false_claims: u32,
    pub loops_stopped: u32,
    /// The times that its checks failed outside a run.
    #[serde(skip)]
    pub red_checks: u32,
    pub seconds: f64,
    /// `None` unless every agent that worked on it told.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Effort {
    pub fn of(project: &Project, trace: &Trace) -> Self {
        let (mut effort, mut seen, mut costs) = (Self::default(), HashSet::new(), Vec::new());
        let paths = trace.events.iter().filter_map(|event| event.manifest.as_deref()).filter(|path| seen.insert(*path));
        for Manifest { agent, run, status, receipts, .. } in paths.filter_map(|path| Manifest::read(project, path)) {
            effort.agent = effort.agent.or(agent.clone());
            // A dispatch to the user's checkout is an agent's work too, and nobody knows what that cost.
            if agent.is_some() && run.as_ref().is_none_or(|run| run.iterations > 0 || run.usage != Default::default()) {
                costs.push(run.as_ref().map(|run| run.usage).unwrap_or_default());
                effort.agent = agent;
            }
            effort.red_checks += u32::from(run.is_none() && status == Status::Failed && !receipts.is_empty());
            let Some(run) = run else { continue };
            let stopped = run.loops.iter().filter(|found| found.halt).count() as u32;
            effort.iterations = effort.iterations.saturating_add(run.iterations);
            effort.false_claims = effort.false_claims.saturating_add(run.false_claims);
            effort.loops_stopped += stopped.max((run.outcome == Some(super::RunOutcome::Halted)).into());
            effort.seconds += run.seconds;
        }
        if !costs.is_empty() {
            effort.tokens = costs.iter().try_fold(0_u64, |sum, cost| Some(sum.saturating_add(cost.tokens?)));
            effort.usd = costs.iter().map(|cost| cost.usd).sum();
        }
        effort
    }
}
