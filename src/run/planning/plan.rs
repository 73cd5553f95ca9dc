//! A spec compiled for running. It is read once, from the user's checkout, and never from the candidate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::budget::Allowance;
use crate::agent::{Agent, Thresholds};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::base::text::Text;
use crate::config::settings::MemoryRules;
use crate::factory::Factory;
use crate::host::fs;
use crate::proof::Suite;
use crate::run::checkouts::RunEnvironment;
use crate::run::{Action, Part, RunOptions, Step};
use crate::spec::{Check, SpecId};
use crate::store::queue::Entry;

pub struct Plan {
    pub entry: Entry,
    pub text: Text,
    pub intent: String,
    pub suite: Suite,
    pub held_out: HeldOut,
    pub steps: Vec<Step>,
    /// Each step that has an agent, by its place.
    resolved: BTreeMap<usize, ResolvedAgent>,
    pub thresholds: Thresholds,
    pub hidden: Vec<PathBuf>,
    /// Secrets that no command of the run gets.
    pub withheld: Vec<String>,
    /// A registry says which credentials an agent has.
    pub is_managed: bool,
    pub lent: Vec<String>,
    pub max_model_calls: Option<u32>,
    pub memory: MemoryRules,
    pub allowance: Allowance,
    pub silence: Duration,
    pub longest_wait: Duration,
}

pub struct ResolvedAgent {
    pub agent: Agent,
    pub part: Part,
}

#[derive(Default)]
pub struct HeldOut {
    /// Hidden from every other command.
    pub root: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub checks: Vec<Check>,
}

impl Plan {
    pub fn compile(
        entry: &Entry,
        factory: &Factory,
        environment: &RunEnvironment,
        options: &RunOptions,
    ) -> Result<Self> {
        Self::of_text(entry, entry.require_valid()?.text(&factory.project)?, factory, environment, options)
    }

    pub fn of_text(
        entry: &Entry,
        text: Text,
        factory: &Factory,
        environment: &RunEnvironment,
        options: &RunOptions,
    ) -> Result<Self> {
        let (spec, settings, limits) = (&entry.require_valid()?.spec, &factory.settings, options.limits);
        options.allowlist.iter().try_for_each(|allowlist| allowlist.require(spec, factory, options))?;
        let (steps, arrangement) = (options.steps(), options.arrangement.clone().unwrap_or_default());
        let (mut resolved, mut withheld) = (BTreeMap::new(), Vec::new());
        for (place, step) in steps.iter().enumerate() {
            if let Some(part) = step.part() {
                resolved
                    .insert(place, ResolvedAgent { agent: options.agent_of(part, spec, factory)?, part: part.clone() });
            }
            if let Action::Gate(gate) = &step.action {
                gate.required.then(|| gate.endpoint.secret()).transpose()?;
                withheld.extend(gate.endpoint.variables().cloned());
            }
        }
        withheld.extend(options.allowlist.iter().flat_map(|allowlist| allowlist.unbound_secrets()));
        let allowance = Allowance::PER_SPEC.least_of(&[settings.budget]).least_of(&[limits.budget, spec.budget]);
        Ok(Self {
            entry: entry.clone(),
            text,
            intent: spec.intent().digest,
            suite: Suite::of(Some(spec), settings, &factory.project)?,
            held_out: options
                .holdout
                .as_deref()
                .map(|root| HeldOut::find(root, &spec.id, environment))
                .transpose()?
                .unwrap_or_default(),
            steps,
            resolved,
            withheld,
            thresholds: options.thresholds.unwrap_or_default(),
            hidden: arrangement.hidden,
            lent: options.allowlist.iter().flat_map(|allowlist| allowlist.for_agents.clone()).collect(),
            is_managed: options.allowlist.is_some(),
            max_model_calls: arrangement.max_model_calls,
            memory: arrangement.memory.unwrap_or_else(|| settings.memory.clone()),
            allowance: allowance
                .within(environment.policy.budget)
                .within(options.allowlist.as_ref().map(|allowlist| allowlist.ceiling).unwrap_or_default()),
            silence: limits.silence.unwrap_or(settings.silence).0,
            longest_wait: limits.wait.map_or(Duration::from_secs(8 * 3600), |wait| wait.0),
        })
    }

    pub fn id(&self) -> &SpecId {
        &self.entry.spec.id
    }

    pub fn require_agents(&self) -> Result<()> {
        self.resolved.values().try_for_each(|resolved| resolved.agent.require_installed())
    }

    pub fn agent_at(&self, place: usize) -> Result<&ResolvedAgent> {
        let broken = || {
            Error::usage(Code::BadRecord, "the stored plan of this run has no agent")
                .hint("run `loop-factory runs clean`")
        };
        self.resolved.get(&place).ok_or_else(broken)
    }

    /// The first agent that works.
    pub fn implementer(&self) -> Result<&ResolvedAgent> {
        self.agent_at(self.steps.iter().position(Step::is_work).unwrap_or(0))
    }
}

impl HeldOut {
    fn find(root: &Path, id: &SpecId, environment: &RunEnvironment) -> Result<Self> {
        let root = fs::canonical(root)?;
        if root.starts_with(&environment.repository.root) {
            return Err(Error::usage(
                Code::BadHoldout,
                format!("{} is inside the repository, where the agent may read it", root.display()),
            )
            .hint("move the held-out checks outside"));
        }
        let folder = Some(root.join(id.as_str())).filter(|folder| folder.is_dir());
        let programs = folder
            .iter()
            .flat_map(|folder| fs::names_in(folder))
            .filter(|name| fs::is_runnable(&root.join(id.as_str()).join(name)));
        // Through a variable, since a receipt is tracked and holds no path of this machine's.
        let check = |name: String| Check {
            env: [("HELD_OUT".to_owned(), root.join(id.as_str()).display().to_string())].into(),
            ..Check::shell(format!("held-out:{name}"), format!("\"$HELD_OUT\"/{}", text::shell_word(&name)))
        };
        let checks: Vec<Check> = programs.map(check).collect();
        if let Some(folder) = folder.as_ref().filter(|_| checks.is_empty()) {
            return Err(Error::usage(Code::BadHoldout, format!("{} holds nothing executable", folder.display()))
                .hint("make each check executable with `chmod +x`"));
        }
        Ok(Self { root: Some(root), folder, checks })
    }
}
