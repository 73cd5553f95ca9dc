//! A spec compiled for running. It is read once, from the user's checkout, and never from the candidate.

use std::collections::BTreeMap;

use super::first_tests::FirstTests;
use super::job_rules::JobRules;
use super::options::RunOptions;
use super::steps::{Part, Step};
use crate::agent::{Agent, Thresholds};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::config::settings::MemoryRules;
use crate::factory::Factory;
use crate::proof::Suite;
use crate::run::checkouts::{RunEnvironment, unwritten_records};
use crate::spec::{AgentAndModel, Spec, SpecId};
use crate::store::queue::Entry;

pub struct Plan {
    pub entry: Entry,
    pub text: Text,
    pub intent: String,
    pub suite: Suite,
    pub steps: Vec<Step>,
    pub agents: StepAgents,
    pub thresholds: Thresholds,
    pub memory: MemoryRules,
    pub rules: JobRules,
    /// Set once a run has its candidate.
    pub first_tests: FirstTests,
}

impl Plan {
    pub fn compile(
        entry: &Entry,
        factory: &Factory,
        environment: &RunEnvironment,
        options: &RunOptions,
    ) -> Result<Self> {
        let text = entry.require_valid()?.text(&factory.project)?;
        Self::with_text(entry, text, factory, environment, options)
    }

    /// Compiles a spec without reading its file.
    pub fn with_text(
        entry: &Entry,
        text: Text,
        factory: &Factory,
        environment: &RunEnvironment,
        options: &RunOptions,
    ) -> Result<Self> {
        let spec = &entry.require_valid()?.spec;
        let options = &options.staffed(spec, factory)?;
        let agents = StepAgents::resolve(options, Some(spec), factory)?;
        let own_memory = options.arrangement.as_ref().and_then(|arrangement| arrangement.memory.as_ref());
        let suite =
            Suite::of(Some(spec), &factory.settings, &factory.project)?.with_hook(factory.settings.commit.hook());
        let mut rules = JobRules::of(&spec.id, spec.budget, options, environment)?;
        rules.unwritten = unwritten_records(environment, entry.file_name(), &suite.checks());
        Ok(Self {
            entry: entry.clone(),
            text,
            intent: spec.intent().digest,
            suite,
            steps: options.steps(),
            agents,
            thresholds: options.thresholds.unwrap_or_default(),
            memory: own_memory.unwrap_or(&factory.settings.memory).clone(),
            rules,
            first_tests: FirstTests::default(),
        })
    }

    pub fn spec(&self) -> &Spec {
        &self.entry.spec
    }

    pub fn id(&self) -> &SpecId {
        &self.entry.spec.id
    }
}

/// An agent, and the part that it plays in one step.
pub struct ResolvedAgent {
    pub agent: Agent,
    pub part: Part,
}

impl ResolvedAgent {
    pub fn name_and_model(&self) -> AgentAndModel {
        AgentAndModel { agent: self.agent.name.clone(), model: self.part.model.clone() }
    }
}

/// The agent of each step that has one.
pub struct StepAgents {
    by_place: BTreeMap<usize, ResolvedAgent>,
    first_work: usize,
    /// Those who take over the work, in turn.
    successors: Vec<ResolvedAgent>,
}

impl StepAgents {
    /// Fails first if a registry does not allow the work.
    pub fn resolve(options: &RunOptions, spec: Option<&Spec>, factory: &Factory) -> Result<Self> {
        options.require_allowed(spec, factory)?;
        let steps = options.steps();
        let mut by_place = BTreeMap::new();
        for (place, step) in steps.iter().enumerate() {
            if let Some(part) = step.part() {
                let agent = options.agent_of(part, spec, factory)?;
                by_place.insert(place, ResolvedAgent { agent, part: part.clone() });
            }
        }
        let mut successors = Vec::new();
        for part in options.successors() {
            successors.push(ResolvedAgent { agent: options.agent_of(&part, spec, factory)?, part });
        }
        Ok(Self { by_place, first_work: steps.iter().position(Step::is_work).unwrap_or(0), successors })
    }

    pub fn require_installed(&self) -> Result<()> {
        for resolved in self.by_place.values() {
            resolved.agent.require_installed()?;
        }
        for successor in &self.successors {
            let hint = "install it, or run with `--escalate none`";
            successor.agent.require_installed().map_err(|error| error.hint(hint))?;
        }
        Ok(())
    }

    /// The first agent that works, and then those who take over from it.
    pub fn builders(&self) -> impl Iterator<Item = &ResolvedAgent> {
        self.by_place.get(&self.first_work).into_iter().chain(&self.successors)
    }

    /// Who works at a place after this many handovers.
    pub fn builder(&self, place: usize, handovers: usize) -> Result<&ResolvedAgent> {
        match self.successors.iter().take(handovers).next_back() {
            Some(successor) => Ok(successor),
            None => self.at(place),
        }
    }

    /// The same, at the first place where one works.
    pub fn implementer_after(&self, handovers: usize) -> Result<&ResolvedAgent> {
        self.builder(self.first_work, handovers)
    }

    pub fn at(&self, place: usize) -> Result<&ResolvedAgent> {
        self.by_place.get(&place).ok_or_else(|| {
            Error::usage(Code::BadRecord, "the stored plan of this run has no agent")
                .hint("run `loop-factory runs clean`")
        })
    }

    /// The first agent that works.
    pub fn implementer(&self) -> Result<&ResolvedAgent> {
        self.at(self.first_work)
    }
}
