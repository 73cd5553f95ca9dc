//! `archive`: accepts a spec's work, wherever that is.

use schemars::JsonSchema;
use serde::Serialize;

use super::merge;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::factory::lifecycle::Act;
use crate::factory::{Archived, Factory, Request};
use crate::host::fs;
use crate::host::lease::Lease;
use crate::proof::SigningKey;
use crate::run::checkouts::{Isolation, KeptWork, RunEnvironment, spares};
use crate::run::judging::{self, Hearing};
use crate::run::planning::plan::Plan;
use crate::run::planning::stack;
use crate::run::status::losses::{self, Loss};
use crate::run::status::progress::Observer;
use crate::run::status::store;
use crate::run::status::workspaces::{self, Spared};
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, CandidateWork, LastRun, Trace, Work};

/// How often a merge is checked again because the branch moved meanwhile.
const MAX_TRIES: usize = 3;

pub struct AcceptOptions<'a> {
    pub request: &'a Request,
    /// Accept the specs below it first.
    pub through: bool,
    pub isolation: Isolation,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Accepted {
    #[serde(flatten)]
    pub last: Archived,
    /// Those accepted before it, lowest first.
    pub through: Vec<Archived>,
    /// The workspaces and branches that were not deleted, since they hold other work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<Spared>,
}

/// Accepts a spec's candidate, or its work in the user's checkout if it has none. `done` hears of each acceptance.
pub fn accept(
    factory: &Factory,
    name: &str,
    how: &AcceptOptions<'_>,
    observe: Observer<'_>,
    done: &mut dyn FnMut(&Archived),
) -> Result<Accepted> {
    let queue = Queue::load(&factory.project);
    let top = queue.resolve(name, &factory.cwd)?;
    // Each is held to what it is now, however long those before it take.
    let top_request = request_for(factory, &top, how.request)?;
    let mut below = Vec::new();
    if how.through {
        for lower in stack::below(&top.spec, &queue) {
            below.push((
                lower,
                Request { is_implied: true, message: None, ..request_for(factory, lower, how.request)? },
            ));
        }
    }
    let mut through = Vec::new();
    let mut kept = Vec::new();
    for (lower, request) in &below {
        let archived = accept_one(factory, lower, &AcceptOptions { request, ..*how }, observe, &mut kept)?;
        done(&archived);
        through.push(archived);
    }
    let last = accept_one(factory, &top, &AcceptOptions { request: &top_request, ..*how }, observe, &mut kept)?;
    done(&last);
    Ok(Accepted { last, through, kept })
}

/// The request, held to the spec as it stands unless it already says what was shown.
fn request_for(factory: &Factory, entry: &Entry, request: &Request) -> Result<Request> {
    let id = &entry.require_valid()?.spec.id;
    if request.shown.as_ref().is_some_and(|shown| shown.mandate.id() == id) {
        return Ok(request.clone());
    }
    let trace = Trace::read(&factory.project, id)?;
    let shown = factory.shown(entry, &trace, &Work::of(&factory.project, &trace), None)?;
    Ok(Request { shown: Some(shown), ..request.clone() })
}

fn accept_one(
    factory: &Factory,
    entry: &Entry,
    how: &AcceptOptions<'_>,
    observe: Observer<'_>,
    kept: &mut Vec<Spared>,
) -> Result<Archived> {
    let project = &factory.project;
    let id = &entry.require_valid()?.spec.id;
    let trace = Trace::read(project, id)?;
    store::require_idle(project, id, &trace)?;
    // The lifecycle refuses an agent inside a run, and a spec that is not under way, and records that it did.
    let may_land = entry.state.is_under_way() && !factory.caller.inside_a_run;
    match Work::of(project, &trace) {
        Work::Candidate(_) if may_land => {
            let options = store::last_options(project, &trace, how.isolation)?;
            let runner = Runner::open(factory, options.isolation, observe)?;
            let plan = Plan::compile(entry, factory, &runner.environment, &options)?;
            let (archived, spared) = accept_candidate(&runner, factory, &plan, &runner.lease(id)?, how.request)?;
            kept.extend(spared);
            Ok(archived)
        }
        _ => {
            require_no_lost_branch(factory, entry, &trace)?;
            let hearing = Hearing { isolation: how.isolation, observe };
            let mut judge = || judging::judge_unless_known(factory, entry, hearing);
            let mut check =
                |tree: &TreeId, key: &SigningKey| judging::check_checkout(factory, entry, tree, key, hearing);
            factory.archive(id.as_str(), how.request, &mut judge, &mut check)
        }
    }
}

/// Refuses to archive a spec on the user's checkout when the work that was reviewed is on a branch that is gone.
fn require_no_lost_branch(factory: &Factory, entry: &Entry, trace: &Trace) -> Result<()> {
    let Ok(repository) = factory.project.repository() else { return Ok(()) };
    let Some(last) = LastRun::of(&factory.project, &repository, trace) else { return Ok(()) };
    let candidate = &last.record.candidate;
    let is_lost = last.tip.is_none() && last.record.is_green() && entry.state == State::Review;
    if !is_lost || repository.is_merged(&candidate.commit)? {
        return Ok(());
    }
    let id = &entry.spec.id;
    let reject = id.command("reject --reason TEXT");
    Err(Error::refused(
        Code::NoCandidate,
        format!("cannot archive {id}: its branch {} is not in this clone", candidate.branch),
    )
    .hint(format!("fetch it; or, if your checkout has the work, run `{reject}` and archive it from active")))
}

/// Merges the candidate with the current branch elsewhere, checks that, and lands it. `factory` says who accepts.
///
/// Its workspaces and its branch are then deleted, but for those that are returned.
pub fn accept_candidate(
    runner: &Runner<'_>,
    factory: &Factory,
    plan: &Plan,
    lease: &Lease,
    request: &Request,
) -> Result<(Archived, Vec<Spared>)> {
    let mut context = runner.single_job(plan.id(), &plan.rules, lease)?;
    context.mandate = request.shown.as_ref().map(|shown| &shown.mandate);
    let mut turn = None;
    lease.abort().wait_for(|| {
        turn = fs::try_lock(runner.store.acceptance_lock());
        turn.is_some()
    })?;
    let landed = land(&context, factory, plan, request);
    spares::salvage_warm(&context.workspace);
    fs::remove(&context.workspace)?;
    let landed = landed?;
    let spared = clear_up(&context, &landed)?;
    for each in &spared {
        context.progress.feedback(&each.to_string());
    }
    Ok((landed.archived, spared))
}

struct Landed {
    archived: Archived,
    /// The candidate's branch, which has done its job.
    branch: BranchName,
    /// The commit of that branch that was accepted.
    tip: CommitId,
}

impl Landed {
    fn new(archived: Archived, work: &CandidateWork) -> Self {
        Self { archived, branch: work.candidate().branch.clone(), tip: work.tip.clone() }
    }
}

fn clear_up(context: &RunContext<'_>, landed: &Landed) -> Result<Vec<Spared>> {
    let environment = context.environment;
    let mut spared = workspaces::remove_spent(environment, &context.id)?;
    let trial = workspaces::for_trial(&environment.project, &context.id)?;
    spared.extend(workspaces::remove_unless(environment, &trial, |_| true)?);
    // With nothing committed, the branch is still the only commit that holds the work. And a workspace that is kept
    // borrows the branch's commits.
    if landed.archived.commit.is_some()
        && spared.is_empty()
        && let Some(loss) = losses::delete_branch_at(&environment.repository, &landed.branch, &landed.tip)?
    {
        spared.push(Spared::new(&landed.branch, &[loss]));
    }
    if let Some(folder) = KeptWork::of(environment, &context.id).folder_in_use() {
        spared.push(Spared::new(folder.display(), &[Loss::Copies]));
    }
    Ok(spared)
}

fn land(context: &RunContext<'_>, factory: &Factory, plan: &Plan, request: &Request) -> Result<Landed> {
    let id = plan.id();
    for _ in 0..MAX_TRIES {
        if let Some(landed) = finish_killed_landing(context, factory)? {
            return Ok(landed);
        }
        let landing = merge::prepare_landing(context, factory, plan, request)?;
        let locked_queue = factory.locked_queue()?;
        let _guard = context.lease.guard()?;
        let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
        if let Some(obstacle) = merge::obstacle_in_try(context)? {
            return locked_spec.refuse(Act::Archive, obstacle);
        }
        if let Some(archived) = locked_spec.land(&context.environment.repository, &landing, request)? {
            return Ok(Landed::new(archived, &landing.work));
        }
    }
    Err(Error::refused(Code::HeadMoved, format!("cannot archive {id}: the branch keeps moving"))
        .hint("run the command again"))
}

/// `None` unless an earlier acceptance was killed after its commit.
fn finish_killed_landing(context: &RunContext<'_>, factory: &Factory) -> Result<Option<Landed>> {
    let RunEnvironment { repository, prefix, .. } = context.environment;
    // Asked first, since it costs less than reading the queue.
    if !repository.head().is_some_and(|head| repository.has_path(&head, &prefix.join(&Acceptance::path(&context.id)))) {
        return Ok(None);
    }
    let locked_queue = factory.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(context.id.as_str())?;
    let Work::Candidate(work) = locked_spec.work().clone() else { return Ok(None) };
    let archived = locked_spec.finish_landing(repository, &work.tip)?;
    Ok(archived.map(|archived| Landed::new(archived, &work)))
}
