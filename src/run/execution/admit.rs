//! Admission: taking a spec, and starting or reopening its run.

use std::cell::Cell;
use std::time::Duration;

use super::attempt::Attempt;
use super::eligibility::Eligibility;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::engine::EventKind;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{LockedSpec, Request};
use crate::host::lease::Lease;
use crate::run::planning::budget::{Meter, Spent};
use crate::run::planning::plan::Plan;
use crate::run::planning::stack::StackBase;
use crate::run::publishing::Claim;
use crate::run::publishing::deliver::Publisher;
use crate::run::status::journal::{Journal, Next};
use crate::run::status::log::Log;
use crate::run::steps::context::RunContext;
use crate::run::{RunOptions, RunRequest, Runner};
use crate::spec::SpecId;
use crate::store::queue::{Queue, State};
use crate::store::record::{BRANCH_PREFIX, Base, Candidate, Event, LastRun, Manifest, Status};

impl<'r> Runner<'r> {
    pub fn eligibility<'a>(&'a self, request: &'a RunRequest) -> Eligibility<'a> {
        Eligibility { factory: self.factory, repository: &self.environment.repository, store: &self.store, request }
    }

    /// Takes the spec's lease, moves it to active, and starts or reopens its run.
    pub fn admit(&'r self, id: &SpecId, named: bool, request: &RunRequest, total: &Meter) -> Result<Attempt<'r>> {
        let (repository, project) = (&self.environment.repository, &self.environment.project);
        let lease = self.lease(id)?;
        let claim =
            self.publisher.as_ref().map(|publisher| self.reserve(publisher, id, named, request)).transpose()?.flatten();
        let locked_queue = self.factory.locked_queue()?;
        let entry = locked_queue.queue.resolve(id.as_str(), &project.root)?;
        self.eligibility(request).check(&entry, &locked_queue.queue, named)?;
        let guard = lease.guard()?;
        let mut locked_spec = locked_queue.spec_of(entry)?;
        let (state, spec) = (locked_spec.entry.state, locked_spec.entry.spec.clone());
        let dispatch = Request { stacks: request.options.stack, ..request.dispatch.clone() };
        let approved = locked_spec.decide(
            if state == State::Review { Act::Review } else { Act::Dispatch },
            &dispatch,
            Checks::NotYetRun,
        )?;

        let (mut journal, options) = self.journal_for(&locked_spec, request)?;
        let mut plan = Plan::compile(&locked_spec.entry, self.factory, &self.environment, &options)?;
        (plan.entry.state, plan.entry.path) = locked_spec.destination(&approved)?;
        if journal.next == Next::Implement && !request.without_agent {
            plan.require_agents()?;
        }
        let stacks = options.stack || !journal.record.candidate.stacked_on.is_empty();
        let stack_base = StackBase::of(&spec, &locked_queue.queue, repository, stacks)?;
        self.assign_branch_and_workspace(&mut journal, id, &stack_base, &lease)?;
        (journal.record.outcome, journal.cancelled, journal.options) =
            (None, false, options.storable(&self.environment.mask));
        let implementer = plan.implementer()?;
        (journal.record.sandbox, journal.record.model) =
            (Some(self.environment.sandbox.backend), implementer.part.model.clone());

        let mut manifest = Manifest::new(&spec, &plan.entry.path, &plan.text.encode(), Status::Running)?;
        (manifest.run_id, manifest.created_at) = (journal.run_id.clone(), journal.started_at.clone());
        (manifest.agent, manifest.command) =
            (Some(implementer.agent.name.clone()), implementer.agent.recorded_command());
        manifest.run = Some(journal.record.clone());
        if journal.manifest.is_empty() {
            journal.manifest = manifest.create(project)?;
        } else {
            manifest.update(project, &journal.manifest, Status::Running)?;
        }
        self.store.write(&journal)?;
        let base = Base { tree: None, commit: Some(journal.record.candidate.base.clone()) };
        let detail = |event: &mut Event| {
            (event.manifest, event.run_id) = (Some(journal.manifest.clone()), Some(journal.run_id.clone()));
            if state == State::Inbox {
                (event.intent, event.base) = (Some(spec.intent()), Some(base));
            }
        };
        if state == State::Review {
            let mut event = locked_spec.event(EventKind::Signal, "recheck");
            detail(&mut event);
            locked_spec.record(event)?;
        } else {
            locked_spec.pass(&approved, &dispatch, detail)?;
        }
        let rejections = locked_spec.trace.rejections().into_iter().map(str::to_owned).collect();
        drop(guard);

        let record = &journal.record;
        let spent = Spent {
            iterations: record.iterations,
            time: Duration::try_from_secs_f64(record.seconds).unwrap_or_default(),
            usage: record.usage,
        };
        let context = RunContext {
            runner: self,
            workspace: journal.workspace.clone(),
            run_id: journal.run_id.clone(),
            log: Log::open(&self.store.folder(&journal.run_id), lease.fence),
            meters: [Meter::for_spec(plan.allowance, spent), total.clone()],
            iteration: Cell::new(spent.iterations),
            loops: record.loops.clone().into(),
            plan,
            lease,
            claim,
            model_calls: Cell::new(0),
        };
        Ok(Attempt {
            context,
            journal,
            manifest,
            stack_base,
            rejections,
            may_call_agent: !request.without_agent,
            question: None,
            escalated: false,
        })
    }

    /// The remote is asked with no lock held, and only about a spec that could run.
    fn reserve(&self, publisher: &Publisher, id: &SpecId, named: bool, request: &RunRequest) -> Result<Option<Claim>> {
        if named {
            self.factory.take_back(id.as_str())?;
        }
        let queue = Queue::load(&self.environment.project);
        let entry = queue.resolve(id.as_str(), &self.environment.project.root)?;
        self.eligibility(request).check(&entry, &queue, named)?;
        let reserved = publisher.reserve(self, id, &entry.spec.intent().digest);
        if reserved.as_ref().is_err_and(|error| error.code == Code::Claimed) {
            publisher.give_way(self, id)?;
        }
        reserved
    }

    /// That of its unfinished run, else a new one that goes on from the last.
    fn journal_for(&self, locked_spec: &LockedSpec<'_>, request: &RunRequest) -> Result<(Journal, RunOptions)> {
        let (repository, project) = (&self.environment.repository, &self.environment.project);
        let (state, spec, id) = (locked_spec.entry.state, &locked_spec.entry.spec, &locked_spec.entry.spec.id);
        let last = LastRun::of(project, repository, &locked_spec.trace);
        let earlier = self.store.latest(&locked_spec.trace)?;
        let options =
            earlier.as_ref().map_or_else(|| request.options.clone(), |earlier| request.options.after(&earlier.options));
        let same_intent = last.as_ref().is_some_and(|last| last.manifest.intent == spec.intent().digest);
        let resumed = earlier.clone().filter(|earlier| {
            earlier.is_resumable() && same_intent && !locked_spec.trace.was_sent_back() && !request.without_agent
        });
        let journal = match resumed {
            Some(journal) => journal,
            None => {
                let mut journal = Journal::following(earlier.clone(), id)?;
                if let (None, Some(last)) = (&earlier, &last) {
                    journal.record.candidate = last.record.candidate.clone();
                }
                let has_work = last.as_ref().and_then(|last| last.tip.as_ref()).is_some();
                if has_work && (request.rebase || state == State::Review) {
                    journal.next = Next::Judge;
                }
                journal
            }
        };
        Ok((journal, options))
    }

    /// A branch, and a workspace that no other runner's agent may still be in.
    fn assign_branch_and_workspace(
        &self,
        journal: &mut Journal,
        id: &SpecId,
        stack_base: &StackBase,
        lease: &Lease,
    ) -> Result<()> {
        let repository = &self.environment.repository;
        let candidate = &mut journal.record.candidate;
        if candidate.branch.as_str().is_empty()
            || repository.branch_tip(&candidate.branch).is_none()
            || repository.tree_of(&candidate.base).is_none()
        {
            *candidate = self.new_candidate(id, stack_base)?;
            (journal.next, journal.workspace) = (Next::Implement, Default::default());
        } else if repository.is_checked_out(&candidate.branch) {
            return Err(Error::refused(Code::CheckedOut, format!("its branch {} is checked out", candidate.branch))
                .hint(format!("switch to another branch; `{}` opens a candidate for editing", id.command("try"))));
        }
        if lease.ousted || journal.workspace.as_os_str().is_empty() {
            journal.workspace = self.workspace(id, lease.fence)?;
            crate::host::fs::remove(&journal.workspace)?;
        }
        Ok(())
    }

    /// On a branch whose name no unmerged work has.
    fn new_candidate(&self, id: &SpecId, stack_base: &StackBase) -> Result<Candidate> {
        let (repository, base) = (&self.environment.repository, &stack_base.commit);
        let name = |number: u32| {
            BranchName::new(format!(
                "{BRANCH_PREFIX}{}{}",
                id.slug(),
                if number == 1 { String::new() } else { format!(".{number}") }
            ))
        };
        let mut names = (1..).map(name).map(|name| (repository.branch_tip(&name), name));
        let is_free = |(tip, name): &(Option<CommitId>, BranchName)| {
            tip.as_ref().is_none_or(|tip| tip == base && !repository.is_checked_out(name))
        };
        let (tip, branch) = names.find(is_free).unwrap_or_default();
        repository.move_branch(&branch, tip.as_ref(), base)?;
        Ok(Candidate {
            branch,
            base: base.clone(),
            commit: base.clone(),
            stacked_on: stack_base.on.clone(),
            ..Candidate::default()
        })
    }
}
