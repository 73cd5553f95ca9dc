//! What all of a spec's runs took, from its tracked manifests.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Manifest, RunOutcome, RunRecord, Share, Status, Sum, Trace};
use crate::agent::{Figure, Usage};
use crate::config::project::Project;
use crate::spec::AgentAndModel;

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
    /// What was reported of its cost, by agent and model.
    #[serde(skip)]
    pub spending: Vec<Share>,
    /// The agent and model whose work its latest run found proven, if it did.
    #[serde(skip)]
    pub proven_by: Option<AgentAndModel>,
}

impl Effort {
    pub fn of(project: &Project, trace: &Trace) -> Self {
        let mut effort = Self::default();
        let mut builder = None;
        for manifest in manifests(project, trace) {
            let shares = shares_of(&manifest);
            if !shares.is_empty() || effort.agent.is_none() {
                effort.agent.clone_from(&manifest.agent);
            }
            for share in shares {
                share.add_to(&mut effort.spending);
            }
            match manifest.run {
                Some(run) => {
                    effort.add_run(&run);
                    if run.iterations > 0 {
                        builder = manifest.agent.map(|agent| AgentAndModel { agent, model: run.model });
                    }
                    effort.proven_by = builder.clone().filter(|_| run.outcome == Some(RunOutcome::Proven));
                }
                None if manifest.status == Status::Failed && manifest.has_receipts() => effort.red_checks += 1,
                None => {}
            }
        }
        let Sum { usage: known, unreported } = Sum::of(&effort.spending);
        effort.tokens = known.tokens.filter(|_| !unreported.contains(&Figure::Tokens));
        effort.usd = known.usd.filter(|_| !unreported.contains(&Figure::Usd));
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

/// What each agent's work cost. There is none if no agent worked.
fn shares_of(manifest: &Manifest) -> Vec<Share> {
    let Some(agent) = manifest.agent.clone() else { return Vec::new() };
    // A dispatch to the user's checkout is an agent's work too, and nobody knows what that cost.
    let Some(run) = &manifest.run else { return vec![Share::unknown(agent, None)] };
    let mut shares = run.spending.clone();
    // Older records have only the sum.
    if shares.is_empty() && (run.iterations > 0 || run.usage != Usage::default()) {
        shares.push(Share {
            agent: agent.clone(),
            model: run.model.clone(),
            usage: run.usage,
            unreported: run.usage.unknown(),
        });
    }
    // It is running, or was killed.
    if run.outcome.is_none() {
        Share::unknown(agent, run.model.clone()).add_to(&mut shares);
    }
    shares
}
