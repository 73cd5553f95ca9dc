//! `run --dry-run`: what would run, with which agent and limits. It starts nothing and moves nothing.

use serde::Serialize;

use super::budget::Allowance;
use super::gate::{Gate, SETTLED};
use super::journal::Store;
use super::plan::Plan;
use super::{Order, Selection, schedule};
use crate::error::{Error, Result};
use crate::factory::Factory;
use crate::host::sandbox::Backend;
use crate::lifecycle;
use crate::queue::Queue;
use crate::spec::SpecId;
use crate::workspace::Site;

#[derive(Debug, Serialize)]
pub struct Preview {
    pub dry_run: bool,
    pub sandbox: Backend,
    pub setup: Option<String>,
    pub runs: Vec<Planned>,
}

#[derive(Debug, Serialize)]
pub struct Planned {
    pub id: SpecId,
    pub would_run: bool,
    /// Why not.
    pub reason: Option<String>,
    pub agent: Option<String>,
    pub checks: Vec<String>,
    pub budget: Option<Allowance>,
}

pub fn preview(factory: &Factory, order: &Order) -> Result<Preview> {
    let queue = Queue::load(&factory.project);
    let selected = schedule::select(factory, &queue, order)?;
    let site = Site::open(&factory.project, &factory.settings, order.choices.isolation)?;
    super::head(&site.repository)?;
    let gate =
        Gate { factory, repository: &site.repository, store: &Store::of(&factory.project, &site.repository), order };
    let (mut runs, mut ahead) = (Vec::new(), Vec::new());
    for spec in &selected {
        let follows = (order.choices.stack || order.choices.accept)
            && !spec.after.is_empty()
            && spec.after.iter().all(|path| ahead.contains(&path));
        let is_excused =
            |guard: &str| (follows && guard == "dependencies-met") || order.request.waive.as_deref() == Some(guard);
        let blocker = lifecycle::blockers_if(&spec.entry, &queue, order.choices.stack)
            .into_iter()
            .find(|blocker| !is_excused(&blocker.guard));
        let admitted = blocker.map_or_else(
            || gate.check(&spec.entry, &queue, spec.named || follows),
            |blocker| Err(Error::refused(&blocker.guard, blocker.message)),
        );
        let mut planned = Planned {
            id: spec.entry.spec.id.clone(),
            would_run: false,
            reason: None,
            agent: None,
            checks: Vec::new(),
            budget: None,
        };
        match admitted.and_then(|()| Plan::compile(&spec.entry, factory, &site, &order.choices)) {
            Ok(plan) => {
                planned.checks =
                    plan.suite.checks().into_iter().chain(plan.held_out.checks).map(|check| check.run).collect();
                (planned.would_run, planned.agent, planned.budget) =
                    (true, Some(plan.implementer.name), Some(plan.allowance));
                ahead.push(&spec.entry.path);
            }
            Err(why) if why.code == SETTLED && !spec.named => continue,
            Err(why) => planned.reason = Some(why.message),
        }
        runs.push(planned);
        if order.selection == Selection::Next && !ahead.is_empty() {
            break;
        }
    }
    Ok(Preview { dry_run: true, sandbox: site.sandbox.backend, setup: site.setup, runs })
}
