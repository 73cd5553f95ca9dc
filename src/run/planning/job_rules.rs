//! What the commands of one job may see and spend, whether or not the job is about a spec.

use std::path::PathBuf;
use std::time::Duration;

use super::budget::Allowance;
use super::held_out::HeldOut;
use super::options::RunOptions;
use super::steps::StepAction;
use crate::base::error::Result;
use crate::run::checkouts::RunEnvironment;
use crate::spec::{Budget, SpecId};

const LONGEST_WAIT: Duration = Duration::from_secs(8 * 3600);

pub struct JobRules {
    pub held_out: HeldOut,
    /// Paths that no command of the job can see.
    pub hidden: Vec<PathBuf>,
    /// Gitignore patterns for the tracked files that its checkouts do without.
    pub unwritten: Vec<String>,
    /// Variables with secrets that no command of the job gets.
    pub withheld: Vec<String>,
    /// The variables that a registry binds to agents. `None` where no registry is in force.
    pub bound_credentials: Option<Vec<String>>,
    pub max_model_calls: Option<u32>,
    pub allowance: Allowance,
    /// The most iterations of all its agents together, by host policy and a registry.
    pub most_iterations: u32,
    /// How long an agent may print nothing.
    pub silence: Duration,
    /// How long the job may wait for a usage limit, in all.
    pub longest_wait: Duration,
}

impl JobRules {
    /// `own_budget` is that of the spec, for a job that has one.
    pub fn of(id: &SpecId, own_budget: Budget, options: &RunOptions, environment: &RunEnvironment) -> Result<Self> {
        let settings = &environment.settings;
        let withheld = withheld_secrets(options)?;
        let held_out = match &options.holdout {
            Some(root) => HeldOut::find(root, id, &environment.project, &environment.repository)?,
            None => HeldOut::default(),
        };
        let mut allowance = Allowance::PER_SPEC
            .least_of(&[settings.budget])
            .least_of(&[options.limits.budget, own_budget])
            .within(environment.policy.budget);
        let mut most = Allowance { iterations: u32::MAX, ..allowance }.within(environment.policy.budget);
        if let Some(allowlist) = &options.allowlist {
            allowance = allowance.within(allowlist.ceiling);
            most = most.within(allowlist.ceiling);
        }
        let arrangement = options.arrangement.clone().unwrap_or_default();
        Ok(Self {
            held_out,
            hidden: arrangement.hidden,
            unwritten: Vec::new(),
            withheld,
            bound_credentials: options.allowlist.as_ref().map(|allowlist| allowlist.for_agents.clone()),
            max_model_calls: arrangement.max_model_calls,
            allowance,
            most_iterations: most.iterations,
            silence: options.limits.silence.unwrap_or(settings.silence).0,
            longest_wait: options.limits.wait.map_or(LONGEST_WAIT, |wait| wait.0),
        })
    }
}

/// The gates' secrets, and those that a registry does not bind. Fails if a required gate has none.
fn withheld_secrets(options: &RunOptions) -> Result<Vec<String>> {
    let mut withheld = Vec::new();
    for step in options.steps() {
        let StepAction::Gate(gate) = step.action else { continue };
        if gate.required {
            gate.endpoint.secret()?;
        }
        withheld.extend(gate.endpoint.variables().cloned());
    }
    if let Some(allowlist) = &options.allowlist {
        withheld.extend(allowlist.unbound_secrets());
    }
    Ok(withheld)
}
