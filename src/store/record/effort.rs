//! What all of a spec's runs took, from its tracked manifests.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Manifest, RunOutcome, RunRecord, Status, Trace};
use crate::agent::Usage;
use crate::config::project::Project;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Effort {
    /// The last agent that was given the spec.
    pub agent: Option<String>,
    pub iterations: u32,
    pub false_claims: u32,
    pub loops_stopped: u32,
    /// The times that its checks failed outside a run.
    #[serde(skip)]
    pub red_checks: u32,
    pub seconds: f64,
    /// The tokens that were used. `None` unless every agent that worked on it told.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Effort {
    pub fn of(project: &Project, trace: &Trace) -> Self {
        let mut effort = Self::default();
        let mut costs = Vec::new();
        for manifest in manifests(project, trace) {
            let cost = cost_of(&manifest);
            if cost.is_some() || effort.agent.is_none() {
                effort.agent = manifest.agent;
            }
            costs.extend(cost);
            match &manifest.run {
                Some(run) => effort.add_run(run),
                None if manifest.status == Status::Failed && !manifest.receipts.is_empty() => effort.red_checks += 1,
                None => {}
            }
        }
        if !costs.is_empty() {
            effort.tokens = costs.iter().try_fold(0_u64, |sum, cost| Some(sum.saturating_add(cost.tokens?)));
            effort.usd = costs.iter().map(|cost| cost.usd).sum();
        }
        effort
    }

    fn add_run(&mut self, run: &RunRecord) {
        let mut stopped = run.loops.iter().filter(|found| found.halt).count() as u32;
        if run.outcome == Some(RunOutcome::Halted) {
            stopped = stopped.max(1);
        }
        self.iterations = self.iterations.saturating_add(run.iterations);
        self.false_claims = self.false_claims.saturating_add(run.false_claims);
        self.loops_stopped += stopped;
        self.seconds += run.seconds;
    }
}

/// Each manifest that the trace names and that can be read, once, oldest first.
fn manifests(project: &Project, trace: &Trace) -> impl Iterator<Item = Manifest> {
    let mut seen = HashSet::new();
    let paths = trace.events.iter().filter_map(|event| event.manifest.as_deref());
    paths.filter(move |path| seen.insert(*path)).filter_map(move |path| Manifest::read(project, path))
}

/// What the agent's work cost. `None` if no agent worked.
fn cost_of(manifest: &Manifest) -> Option<Usage> {
    manifest.agent.as_ref()?;
    match &manifest.run {
        // A dispatch to the user's checkout is an agent's work too, and nobody knows what that cost.
        None => Some(Usage::default()),
        Some(run) if run.iterations > 0 || run.usage != Usage::default() => Some(run.usage),
        Some(_) => None,
    }
}
