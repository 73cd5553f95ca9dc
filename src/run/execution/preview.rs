//! `run --dry-run`: what would run, with which agent and limits. It starts nothing and moves nothing.

use schemars::JsonSchema;
use serde::Serialize;

use super::eligibility::Eligibility;
use super::selection::{self, Waiting};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::factory::{Factory, lifecycle};
use crate::host::sandbox::Backend;
use crate::run::checkouts::RunEnvironment;
use crate::run::planning::budget::Allowance;
use crate::run::planning::plan::{Plan, ResolvedAgent};
use crate::run::planning::request::{RunRequest, Selection};
use crate::run::planning::stack;
use crate::run::planning::steps::StepAction;
use crate::run::status::store::RunStore;
use crate::spec::{AgentAndModel, Spec, SpecId};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::Trace;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Preview {
    pub dry_run: bool,
    pub sandbox: Backend,
    pub setup: Option<String>,
    pub runs: Vec<Planned>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Planned {
    pub id: SpecId,
    pub would_run: bool,
    /// Why it would not run.
    pub reason: Option<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub reviewer: Option<AgentAndModel>,
    /// Who would take over, in turn.
    pub escalate: Vec<AgentAndModel>,
    pub checks: Vec<String>,
    pub budget: Option<Allowance>,
}

impl Planned {
    fn of(plan: Plan) -> Result<Self> {
        let implementer = plan.agents.implementer()?;
        let review = plan.steps.iter().position(|step| matches!(step.action, StepAction::Review(_)));
        let reviewer = review.and_then(|place| plan.agents.at(place).ok());
        let checks = plan.suite.checks().into_iter().chain(plan.suite.lint).chain(plan.rules.held_out.checks);
        Ok(Self {
            id: plan.entry.spec.id,
            would_run: true,
            reason: None,
            agent: Some(implementer.agent.name.clone()),
            model: implementer.part.model.clone(),
            reviewer: reviewer.map(ResolvedAgent::name_and_model),
            escalate: plan.agents.builders().skip(1).map(ResolvedAgent::name_and_model).collect(),
            checks: checks.map(|check| check.run).collect(),
            budget: Some(plan.rules.allowance),
        })
    }

    fn refused(id: &SpecId, reason: String) -> Self {
        Self {
            id: id.clone(),
            would_run: false,
            reason: Some(reason),
            agent: None,
            model: None,
            reviewer: None,
            escalate: Vec::new(),
            checks: Vec::new(),
            budget: None,
        }
    }
}

/// `unfiled` is the spec of a taskpack or a contract, which a dry run does not write.
pub fn preview(factory: &Factory, request: &RunRequest, unfiled: Option<Spec>) -> Result<Preview> {
    let options = &request.options;
    let queue = Queue::load(&factory.project);
    let selected = match unfiled {
        Some(spec) => {
            let entry = Entry { path: Default::default(), state: State::Inbox, spec };
            [Waiting { entry, named: true, after: Vec::new() }].into()
        }
        None => selection::select(factory, &queue, request)?,
    };
    let environment = RunEnvironment::open(&factory.project, &factory.settings, options.isolation)?;
    stack::require_head(&environment.repository)?;
    let store = RunStore::of(&factory.project, &environment.repository);
    let eligibility = Eligibility { factory, repository: &environment.repository, store: &store, request };
    let mut runs = Vec::new();
    let mut would_run = Vec::new();
    for spec in &selected {
        let dependencies_would_run = !spec.after.is_empty() && spec.after.iter().all(|path| would_run.contains(&path));
        let follows = (options.stack || options.accept) && dependencies_would_run;
        let admitted = require_admissible(&eligibility, spec, &queue, follows);
        let plan = admitted.and_then(|()| {
            let options =
                store.options_after_last_run(&Trace::read(&factory.project, &spec.entry.spec.id)?, options)?;
            Plan::with_text(&spec.entry, Text::new(""), factory, &environment, &options)
        });
        match plan {
            Ok(plan) => {
                runs.push(Planned::of(plan)?);
                would_run.push(&spec.entry.path);
                if request.selection == Selection::Next {
                    break;
                }
            }
            Err(why) if why.code == Code::Settled && !spec.named => {}
            Err(why) => runs.push(Planned::refused(&spec.entry.spec.id, why.message)),
        }
    }
    Ok(Preview { dry_run: true, sandbox: environment.sandbox.backend, setup: environment.setup, runs })
}

/// `follows` says that all which it depends on would be done by its turn.
fn require_admissible(eligibility: &Eligibility<'_>, spec: &Waiting, queue: &Queue, follows: bool) -> Result<()> {
    let request = eligibility.request;
    for blocker in lifecycle::blockers_if(&spec.entry, queue, request.options.stack) {
        let would_be_met = follows && blocker.guard == Code::DependenciesMet;
        let is_waived = request.dispatch.waive.as_deref() == Some(blocker.guard.as_str());
        if !would_be_met && !is_waived {
            return Err(blocker.into());
        }
    }
    eligibility.check(&spec.entry, queue, spec.named || follows)
}
