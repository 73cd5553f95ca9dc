//! Whether a spec may run now. It reads, and changes nothing.

use super::batch::Batch;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::factory::{Factory, Summary, lifecycle};
use crate::host::git::Repository;
use crate::run::planning::request::RunRequest;
use crate::run::planning::stack::{self, StackBase};
use crate::run::status::advice;
use crate::run::status::store::RunStore;
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, CandidateWork, LastRun, LostRun, Trace, Work};

pub struct Eligibility<'a> {
    pub factory: &'a Factory,
    pub repository: &'a Repository,
    pub store: &'a RunStore,
    pub request: &'a RunRequest,
}

impl<'a> Eligibility<'a> {
    pub fn of(batch: &Batch<'a>) -> Self {
        let runner = batch.runner;
        Self {
            factory: runner.factory,
            repository: &runner.environment.repository,
            store: &runner.store,
            request: batch.request,
        }
    }

    /// A spec that has nothing left to run is refused with [`Code::Settled`].
    pub fn check(&self, entry: &Entry, queue: &Queue, named: bool) -> Result<()> {
        let id = &entry.require_fit_to_start()?.spec.id;
        let republishes = named && self.request.options.delivery.is_some();
        if let Some(publication) = queue.publication(id) {
            return if republishes && !publication.is_unsettled() { Ok(()) } else { Err(publication.obstacle()) };
        }
        let trace = Trace::read(&queue.project, id)?;
        if let Some(question) = trace.open_question() {
            return refuse(id, Code::NeedsHuman, format!("it waits for an answer: {question}"), "grill");
        }
        match entry.state {
            State::Archive => refuse(id, Code::Settled, "it is archived", "show"),
            // The guards of a named spec are left to the lifecycle, which records its refusal.
            State::Inbox if named => Ok(()),
            State::Inbox => self.check_inbox(entry, queue),
            State::Active | State::Review if self.request.fresh && trace.last_run().is_some() => Ok(()),
            State::Active | State::Review if self.has_unfinished_run(&trace, named)? => Ok(()),
            State::Active | State::Review if trace.was_just_approved() => Ok(()),
            State::Active if self.waits_for_approval(&queue.project, &trace, named) => {
                refuse(id, Code::NeedsHuman, "its tests wait for a person to approve them", "approve")
            }
            State::Active if named || trace.was_sent_back() => Ok(()),
            State::Active => self.check_active(entry, queue, &trace),
            State::Review => self.check_review(entry, queue, &trace, named),
        }
    }

    /// A run that a person cancelled goes on only when they name it.
    fn has_unfinished_run(&self, trace: &Trace, named: bool) -> Result<bool> {
        let journal = self.store.latest(trace)?;
        Ok(journal.is_some_and(|journal| journal.is_resumable() && (named || !journal.cancelled)))
    }

    /// Tests that wait may still be sent back, or checked again.
    fn waits_for_approval(&self, project: &Project, trace: &Trace, named: bool) -> bool {
        let waits = |last: LastRun| last.tip.is_some() && last.record.candidate.has_tests_to_approve();
        let is_to_check = named && self.request.rebase;
        !is_to_check && !trace.was_sent_back() && LastRun::of(project, self.repository, trace).is_some_and(waits)
    }

    fn check_inbox(&self, entry: &Entry, queue: &Queue) -> Result<()> {
        let options = &self.request.options;
        let asked_for = match &options.agent {
            Some(agent) => Some(agent.resolve(&self.factory.settings)?),
            None => None,
        };
        if let Some(blocker) = lifecycle::blockers_if(entry, queue, options.stack).into_iter().next() {
            return Err(blocker.into());
        }
        // A shell line stands in for whichever agent a spec asks for.
        let asked_for_by_name = asked_for.filter(|agent| agent.typed_line().is_none());
        match self.factory.wrong_agent(entry, asked_for_by_name.as_ref()) {
            Some(failure) => Err(failure.into()),
            None => Ok(()),
        }
    }

    fn check_active(&self, entry: &Entry, queue: &Queue, trace: &Trace) -> Result<()> {
        let id = &entry.spec.id;
        if self.request.rebase
            && let Work::Candidate(work) = Work::of(&queue.project, trace)
            && self.is_stale(entry, queue, &work)?
        {
            return Ok(());
        }
        match LastRun::of(&queue.project, self.repository, trace).and_then(|last| last.record.outcome) {
            Some(outcome) => Err(Error::refused(Code::Tried, format!("its last run ended as {outcome}"))
                .hint(advice::next_step(&queue.project, &Summary::of(entry, queue)))),
            None => refuse(id, Code::Taken, "it was dispatched to your checkout", "run"),
        }
    }

    fn check_review(&self, entry: &Entry, queue: &Queue, trace: &Trace, named: bool) -> Result<()> {
        let RunRequest { rebase, options, without_agent, .. } = self.request;
        if let Some(lost) = lifecycle::lost_dependency(&entry.spec, queue, options.stack) {
            return Err(lost.into());
        }
        let was_objected_to = trace.last_run().is_some() && trace.undone_objection().is_some();
        if !without_agent && (was_objected_to || (named && self.has_lost_its_work(entry, trace)?)) {
            return Ok(());
        }
        if let Work::Candidate(work) = Work::of(&queue.project, trace) {
            let is_asked_for = named && (*rebase || options.delivery.is_some());
            if is_asked_for || ((*rebase || options.stack) && self.is_stale(entry, queue, &work)?) {
                return Ok(());
            }
        }
        refuse(&entry.spec.id, Code::Settled, "it waits in review", "archive --accepted")
    }

    /// Whether git left it in review with nothing to accept: its run is out of its trace, or its branch is gone,
    /// as after a revert. A branch that another clone made may only need fetching.
    fn has_lost_its_work(&self, entry: &Entry, trace: &Trace) -> Result<bool> {
        let project = &self.factory.project;
        let Some(last) = LastRun::of(project, self.repository, trace) else {
            return Ok(LostRun::of(project, &entry.spec, trace)?.is_some());
        };
        if last.tip.is_some() || self.repository.is_merged(&last.record.candidate.commit)? {
            return Ok(false);
        }
        let record = self.repository.prefix_of(&project.root).join(&Acceptance::path(&entry.spec.id));
        Ok(self.store.latest(trace)?.is_some() || self.repository.deletion_of(&record)?.is_some())
    }

    /// Whether a candidate, or what it stands on, has changed since it was checked.
    fn is_stale(&self, entry: &Entry, queue: &Queue, work: &CandidateWork) -> Result<bool> {
        let candidate = work.candidate();
        let stacks = self.request.options.stack || !candidate.stacked_on.is_empty();
        let base_now = StackBase::of(&entry.spec, queue, self.repository, stacks)?.commit;
        Ok(work.tip != candidate.commit
            || !stack::same_code(&queue.project, self.repository, &candidate.base, &base_now)?)
    }
}

/// `next` is the command, without the id, that takes the spec on.
fn refuse(id: &SpecId, code: Code, why: impl Into<String>, next: &str) -> Result<()> {
    Err(Error::refused(code, why).hint(format!("run `{}`", id.command(next))))
}
