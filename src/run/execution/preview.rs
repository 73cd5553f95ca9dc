//! `run --dry-run`: what would run, with which agent and limits. It starts nothing and moves nothing.

use schemars::JsonSchema;
use serde::Serialize;

use super::eligibility::Eligibility;
use super::schedule;
use super::schedule::Waiting;
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::factory::{Factory, lifecycle};
use crate::host::sandbox::Backend;
use crate::run::checkouts::RunEnvironment;
use crate::run::planning::budget::Allowance;
use crate::run::planning::plan::Plan;
use crate::run::status::journal::RunStore;
use crate::run::{RunRequest, Selection};
use crate::spec::{Spec, SpecId};
use crate::store::queue::{Entry, Queue, State};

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
    /// Why not.
    pub reason: Option<String>,
    pub agent: Option<String>,
    pub checks: Vec<String>,
    pub budget: Option<Allowance>,
}

/// `unfiled` is the spec of a taskpack or a contract, which a dry run does not write.
pub fn preview(factory: &Factory, request: &RunRequest, unfiled: Option<Spec>) -> Result<Preview> {
    let queue = Queue::load(&factory.project);
    let alone = |spec| Waiting {
        entry: Entry { path: ProjectPath::default(), state: State::Inbox, spec },
        named: true,
        after: Vec::new(),
    };
    let selected =
        unfiled.map_or_else(|| schedule::select(factory, &queue, request), |spec| Ok([alone(spec)].into()))?;
    let environment = RunEnvironment::open(&factory.project, &factory.settings, request.options.isolation)?;
    crate::run::head(&environment.repository)?;
    let eligibility = Eligibility {
        factory,
        repository: &environment.repository,
        store: &RunStore::of(&factory.project, &environment.repository),
        request,
    };
    let (mut runs, mut ahead) = (Vec::new(), Vec::new());
    for spec in &selected {
        let follows = (request.options.stack || request.options.accept)
            && !spec.after.is_empty()
            && spec.after.iter().all(|path| ahead.contains(&path));
        let is_excused = |guard: &Code| {
            (follows && *guard == Code::DependenciesMet) || request.dispatch.waive.as_deref() == Some(guard.as_str())
        };
        let blocker = lifecycle::blockers_if(&spec.entry, &queue, request.options.stack)
            .into_iter()
            .find(|blocker| !is_excused(&blocker.guard));
        let admitted = blocker.map_or_else(
            || eligibility.check(&spec.entry, &queue, spec.named || follows),
            |blocker| Err(blocker.into()),
        );
        let mut planned = Planned {
            id: spec.entry.spec.id.clone(),
            would_run: false,
            reason: None,
            agent: None,
            checks: Vec::new(),
            budget: None,
        };
        match admitted.and_then(|()| Plan::of_text(&spec.entry, Text::new(""), factory, &environment, &request.options))
        {
            Ok(plan) => {
                let agent = plan.implementer()?.agent.name.clone();
                planned.checks =
                    plan.suite.checks().into_iter().chain(plan.held_out.checks).map(|check| check.run).collect();
                (planned.would_run, planned.agent, planned.budget) = (true, Some(agent), Some(plan.allowance));
                ahead.push(&spec.entry.path);
            }
            Err(why) if why.code == Code::Settled && !spec.named => continue,
            Err(why) => planned.reason = Some(why.message),
        }
        runs.push(planned);
        if request.selection == Selection::Next && !ahead.is_empty() {
            break;
        }
    }
    Ok(Preview { dry_run: true, sandbox: environment.sandbox.backend, setup: environment.setup, runs })
}
