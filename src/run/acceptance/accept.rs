//! Accepts a candidate: merges it with the current branch elsewhere, checks that, and lands it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{Archived, Factory, Landing, Request};
use crate::host::fs;
use crate::host::git::Author;
use crate::host::lease::Lease;
use crate::proof::{Receipt, Subject, Verdict};
use crate::run::checkouts::{Isolation, Role};
use crate::run::jobs::trial;
use crate::run::planning::plan::Plan;
use crate::run::planning::stack;
use crate::run::status::history;
use crate::run::steps::context::RunContext;
use crate::run::{Observer, Runner};
use crate::spec::Check;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{CandidateWork, LastRun, Trace, Work};

/// How often a merge is checked again because the branch moved meanwhile.
const MAX_TRIES: usize = 3;

pub struct AcceptOptions<'a> {
    pub request: &'a Request,
    /// The specs below it come first.
    pub through: bool,
    pub commit: bool,
    pub isolation: Isolation,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Accepted {
    #[serde(flatten)]
    pub last: Archived,
    /// Those accepted before it, lowest first.
    pub through: Vec<Archived>,
}

/// Accepts a spec's candidate, or its work in the user's checkout if it has none.
pub fn accept(
    factory: &Factory,
    name: &str,
    how: &AcceptOptions<'_>,
    observe: Observer<'_>,
    done: &mut dyn FnMut(&Archived),
) -> Result<Accepted> {
    let queue = Queue::load(&factory.project);
    let top = queue.resolve(name, &factory.cwd)?;
    let mut one = |entry: &Entry| {
        let archived = accept_one(factory, entry, how, observe)?;
        done(&archived);
        Ok(archived)
    };
    let lower = if how.through { stack::below(&top.spec, &queue) } else { Vec::new() };
    let through = lower.into_iter().map(&mut one).collect::<Result<_>>()?;
    Ok(Accepted { last: one(&top)?, through })
}

fn accept_one(factory: &Factory, entry: &Entry, how: &AcceptOptions<'_>, observe: Observer<'_>) -> Result<Archived> {
    let id = &entry.require_valid()?.spec.id;
    let trace = Trace::read(&factory.project, id)?;
    history::require_idle(&factory.project, id, &trace)?;
    if !entry.state.is_under_way()
        || matches!(Work::of(&factory.project, &trace), Work::Checkout)
        || factory.caller.inside_a_run
    {
        require_no_lost_branch(factory, entry, &trace)?;
        return factory
            .archive(id.as_str(), how.request, &mut |check| observe(id, crate::run::Progress::Running(&check.run)));
    }
    let options = history::remembered(&factory.project, &trace, how.isolation)?;
    let runner = Runner::open(factory, options.isolation, observe)?;
    runner.accept(
        factory,
        Plan::compile(entry, factory, &runner.environment, &options)?,
        runner.lease(id)?,
        how.request,
        how.commit,
    )
}

/// Otherwise the spec would be archived on the user's checkout, without the work that was reviewed.
fn require_no_lost_branch(factory: &Factory, entry: &Entry, trace: &Trace) -> Result<()> {
    let Ok(repository) = factory.project.repository() else { return Ok(()) };
    let last =
        LastRun::of(&factory.project, &repository, trace).filter(|last| last.tip.is_none() && last.record.is_green());
    match last.map(|last| last.record.candidate) {
        Some(lost) if entry.state == State::Review && !repository.is_merged(&lost.commit) => {
            let id = &entry.spec.id;
            Err(Error::refused(
                Code::NoCandidate,
                format!("cannot archive {id}: its branch {} is not in this clone", lost.branch),
            )
            .hint(format!(
                "fetch it; or, if your checkout has the work, run `{}` and archive it from active",
                id.command("reject --reason TEXT")
            )))
        }
        _ => Ok(()),
    }
}

impl<'r> Runner<'r> {
    pub fn accept(
        &'r self,
        factory: &Factory,
        plan: Plan,
        lease: Lease,
        request: &Request,
        commit: bool,
    ) -> Result<Archived> {
        let context = RunContext::brief(self, plan, lease)?;
        let mut turn = None;
        context.lease.abort().wait_for(|| {
            turn = fs::try_lock(self.store.acceptance_turn());
            turn.is_some()
        })?;
        let id = context.plan.id();
        let landed = (0..MAX_TRIES).find_map(|_| context.try_to_land(factory, request, commit).transpose());
        fs::remove(&context.workspace)?;
        let moving = || {
            Err(Error::refused(Code::HeadMoved, format!("cannot archive {id}: the branch keeps moving"))
                .hint("run the command again"))
        };
        let (archived, branch) = landed.unwrap_or_else(moving)?;
        // With nothing committed, the branch is still the only commit that holds the work.
        if archived.commit.is_some() && !self.environment.repository.is_checked_out(&branch) {
            self.environment.repository.delete_branch(&branch)?;
        }
        history::remove_workspaces(&factory.project, id, true)?;
        Ok(archived)
    }
}

impl RunContext<'_> {
    /// `None` if the branch moved while the checks ran.
    fn try_to_land(
        &self,
        factory: &Factory,
        request: &Request,
        commit: bool,
    ) -> Result<Option<(Archived, BranchName)>> {
        let (runner, id) = (self.runner, self.plan.id());
        let repository = &runner.environment.repository;
        let locked_queue = factory.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
        if let Work::Candidate(work) = Work::of(&factory.project, &locked_spec.trace)
            && let Some(archived) = locked_spec.finish_landing(repository, &work.tip)?
        {
            return Ok(Some((archived, work.run.record.candidate.branch)));
        }
        drop(locked_queue);
        let landing = self.get_ready(factory, request)?;
        let locked_queue = factory.locked_queue()?;
        let _guard = self.lease.guard()?;
        let landed = locked_queue.locked_spec(id.as_str())?.land(repository, &landing, request, commit)?;
        Ok(landed.map(|archived| (archived, landing.work.run.record.candidate.branch)))
    }

    /// Merges the candidate with HEAD, and checks that unless it has been.
    pub fn get_ready(&self, factory: &Factory, request: &Request) -> Result<Landing> {
        let (runner, id) = (self.runner, self.plan.id());
        let repository = &runner.environment.repository;
        let locked_queue = factory.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
        let gone = || {
            Error::refused(Code::NoCandidate, format!("the candidate of {id} is gone")).hint("run the command again")
        };
        let Work::Candidate(work) = Work::of(&factory.project, &locked_spec.trace) else { return Err(gone()) };
        let CandidateWork { run: last, tip } = *work;
        let candidate = &last.record.candidate;

        locked_spec.decide(Act::Archive, request, Checks::NotYetRun)?;
        if let Some(obstacle) = self.obstacle(&last, &locked_queue.queue)? {
            return locked_spec.refuse(Act::Archive, obstacle);
        }
        let head = runner.head()?;
        let merged = repository.merge(&candidate.base, &tip, &head)?;
        if let Some(path) = merged.conflicts.first() {
            let why = format!("it conflicts with the current branch in {path}");
            let refusal = locked_spec.refuse(
                Act::Archive,
                Error::refused(Code::Conflict, &why).hint(format!("run `{}`", id.command("run --rebase"))),
            );
            drop(locked_queue);
            factory.act(Act::Reject, id.as_str(), &Request { reason: Some(why), ..Request::default() })?;
            return refusal;
        }
        drop(locked_queue);

        let tree = factory.project.code_tree(repository, &merged.tree)?;
        let checks: Vec<Check> = [self.plan.suite.checks(), self.plan.held_out.checks.clone()].concat();
        let subject = Subject::of(&self.plan.entry.spec, &tree);
        let already_green = last.is_current_and_green()
            && candidate.checked_afresh
            && last.is_trusted(&self.plan.intent)
            && Verdict::of(&last.manifest.receipts, &checks, &subject, &runner.key) == Verdict::Green;
        let receipts =
            if already_green { last.manifest.receipts.clone() } else { self.check_merge(&merged.tree, &head)? };
        Ok(Landing { head, merged: merged.tree, tree, checks, receipts, work: CandidateWork { run: last, tip } })
    }

    fn obstacle(&self, last: &LastRun, queue: &Queue) -> Result<Option<Error>> {
        let (id, environment) = (self.plan.id(), &self.runner.environment);
        let refusal = |code, why: String, hint: String| Ok(Some(Error::refused(code, why).hint(hint)));
        if let Some(lower) = last.record.candidate.stacked_on.iter().find_map(|name| queue.open_entry(name)) {
            let hint = format!("run `{}`", id.command("archive --accepted --through"));
            return refusal(
                Code::DependenciesMet,
                format!("it is stacked on {}, which is not accepted yet", lower.spec.id),
                hint,
            );
        }
        if let Some(operation) = environment.repository.unfinished_operation() {
            return refusal(
                Code::LocalEdits,
                format!("a {operation} is under way in your checkout"),
                format!("finish or abort the {operation}"),
            );
        }
        if environment.repository.is_checked_out(&last.record.candidate.branch) {
            return refusal(
                Code::CheckedOut,
                "its own branch is checked out".into(),
                "switch to the branch that should get it".into(),
            );
        }
        if !trial::edits(environment, id, Role::Person)?.is_empty() {
            let hint = format!("take them in with `{}`, or undo them", id.command("verify"));
            return refusal(Code::HandEdits, "it has edits, made in `try`, that are not part of it yet".into(), hint);
        }
        Ok(None)
    }

    fn check_merge(&self, tree: &TreeId, head: &CommitId) -> Result<Vec<Receipt>> {
        self.phase("checking the merge");
        let commit =
            self.runner.environment.repository.commit(tree, &[head], "The merge to be checked", Author::Factory)?;
        let mut receipts = self.check(Role::Candidate, &commit, &self.plan.suite.checks())?;
        if receipts.iter().all(Receipt::passed) {
            receipts.extend(self.check_held_out(&commit)?);
        }
        if receipts.iter().all(Receipt::passed) {
            self.require_gates(head, &commit)?;
        }
        Ok(receipts)
    }
}
