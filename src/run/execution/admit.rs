//! Admission: taking a spec, and starting or reopening its run.

use std::cell::Cell;
use std::time::Duration;

use super::attempt::Attempt;
use super::eligibility::Eligibility;
use crate::base::error::{Error, Result};
use crate::engine::EventKind;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{Case, Request};
use crate::host::lease::Lease;
use crate::run::planning::budget::{Meter, Spent};
use crate::run::planning::plan::Plan;
use crate::run::planning::stack::Foundation;
use crate::run::publishing::Claim;
use crate::run::publishing::deliver::Channel;
use crate::run::status::journal::{Journal, Next};
use crate::run::status::log::Log;
use crate::run::steps::context::Shift;
use crate::run::{Choices, Order, Runner, publishing};
use crate::spec::SpecId;
use crate::store::queue::{Queue, State};
use crate::store::record::{BRANCH_PREFIX, Base, Candidate, Event, LastRun, Manifest, Status};

impl<'r> Runner<'r> {
    pub fn eligibility<'a>(&'a self, order: &'a Order) -> Eligibility<'a> {
        Eligibility { factory: self.factory, repository: &self.site.repository, store: &self.store, order }
    }

    /// Takes the spec's lease, moves it to active, and starts or reopens its run.
    pub fn admit(&'r self, id: &SpecId, named: bool, order: &Order, total: &Meter) -> Result<Attempt<'r>> {
        let (repository, project) = (&self.site.repository, &self.site.project);
        let lease = self.lease(id)?;
        let claim = self.channel.as_ref().map(|channel| self.reserve(channel, id, named, order)).transpose()?.flatten();
        let desk = self.factory.desk()?;
        let entry = desk.queue.resolve(id.as_str(), &project.root)?;
        self.eligibility(order).check(&entry, &desk.queue, named)?;
        let guard = lease.guard()?;
        let mut case = desk.case_of(entry)?;
        let (state, spec) = (case.entry.state, case.entry.spec.clone());
        let request = Request { stacks: order.choices.stack, ..order.request.clone() };
        let passage =
            case.decide(if state == State::Review { Act::Review } else { Act::Dispatch }, &request, Checks::NotYetRun)?;

        let (mut journal, choices) = self.journal_for(&case, order)?;
        let mut plan = Plan::compile(&case.entry, self.factory, &self.site, &choices)?;
        (plan.entry.state, plan.entry.path) = case.destination(&passage)?;
        if journal.next == Next::Implement && !order.without_agent {
            plan.require_agents()?;
        }
        let stacks = choices.stack || !journal.record.candidate.stacked_on.is_empty();
        let foundation = Foundation::of(&spec, &desk.queue, repository, stacks)?;
        self.give_it_a_place(&mut journal, id, &foundation, &lease)?;
        (journal.record.outcome, journal.cancelled, journal.choices) = (None, false, choices.storable(&self.site.mask));
        let implementer = plan.implementer()?;
        (journal.record.sandbox, journal.record.model) =
            (Some(self.site.sandbox.backend), implementer.part.model.clone());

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
            let mut event = case.event(EventKind::Signal, "recheck");
            detail(&mut event);
            case.record(event)?;
        } else {
            case.pass(&passage, &request, detail)?;
        }
        let rejections = case.trace.rejections().into_iter().map(str::to_owned).collect();
        drop(guard);

        let record = &journal.record;
        let spent = Spent {
            iterations: record.iterations,
            time: Duration::try_from_secs_f64(record.seconds).unwrap_or_default(),
            usage: record.usage,
        };
        let shift = Shift {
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
            shift,
            journal,
            manifest,
            foundation,
            rejections,
            may_call_agent: !order.without_agent,
            question: None,
            escalated: false,
        })
    }

    /// The remote is asked with no lock held, and only about a spec that could run.
    fn reserve(&self, channel: &Channel, id: &SpecId, named: bool, order: &Order) -> Result<Option<Claim>> {
        if named {
            self.factory.take_back(id.as_str())?;
        }
        let queue = Queue::load(&self.site.project);
        let entry = queue.resolve(id.as_str(), &self.site.project.root)?;
        self.eligibility(order).check(&entry, &queue, named)?;
        let reserved = channel.reserve(self, id, &entry.spec.intent().digest);
        if reserved.as_ref().is_err_and(|error| error.code == publishing::CLAIMED) {
            channel.give_way(self, id)?;
        }
        reserved
    }

    /// That of its unfinished run, else a new one that goes on from the last.
    fn journal_for(&self, case: &Case<'_>, order: &Order) -> Result<(Journal, Choices)> {
        let (repository, project) = (&self.site.repository, &self.site.project);
        let (state, spec, id) = (case.entry.state, &case.entry.spec, &case.entry.spec.id);
        let last = LastRun::of(project, repository, &case.trace);
        let earlier = self.store.latest(&case.trace)?;
        let choices =
            earlier.as_ref().map_or_else(|| order.choices.clone(), |earlier| order.choices.after(&earlier.choices));
        let same_intent = last.as_ref().is_some_and(|last| last.manifest.intent == spec.intent().digest);
        let resumed = earlier.clone().filter(|earlier| {
            earlier.is_resumable() && same_intent && !case.trace.was_sent_back() && !order.without_agent
        });
        let journal = match resumed {
            Some(journal) => journal,
            None => {
                let mut journal = Journal::following(earlier.clone(), id)?;
                if let (None, Some(last)) = (&earlier, &last) {
                    journal.record.candidate = last.record.candidate.clone();
                }
                let has_work = last.as_ref().and_then(|last| last.tip.as_ref()).is_some();
                if has_work && (order.rebase || state == State::Review) {
                    journal.next = Next::Judge;
                }
                journal
            }
        };
        Ok((journal, choices))
    }

    /// A branch, and a workspace that no other runner's agent may still be in.
    fn give_it_a_place(
        &self,
        journal: &mut Journal,
        id: &SpecId,
        foundation: &Foundation,
        lease: &Lease,
    ) -> Result<()> {
        let repository = &self.site.repository;
        let candidate = &mut journal.record.candidate;
        if candidate.branch.is_empty()
            || repository.branch_tip(&candidate.branch).is_none()
            || repository.tree_of(&candidate.base).is_none()
        {
            *candidate = self.new_candidate(id, foundation)?;
            (journal.next, journal.workspace) = (Next::Implement, Default::default());
        } else if repository.is_checked_out(&candidate.branch) {
            return Err(Error::refused("checked-out", format!("its branch {} is checked out", candidate.branch))
                .hint(format!("switch to another branch; `{}` opens a candidate for editing", id.command("try"))));
        }
        if lease.ousted || journal.workspace.as_os_str().is_empty() {
            journal.workspace = self.workspace(id, lease.fence)?;
            crate::host::fs::remove(&journal.workspace)?;
        }
        Ok(())
    }

    /// On a branch whose name no unmerged work has.
    fn new_candidate(&self, id: &SpecId, foundation: &Foundation) -> Result<Candidate> {
        let (repository, base) = (&self.site.repository, &foundation.commit);
        let name = |number: u32| {
            format!("{BRANCH_PREFIX}{}{}", id.slug(), if number == 1 { String::new() } else { format!(".{number}") })
        };
        let mut names = (1..).map(name).map(|name| (repository.branch_tip(&name), name));
        let is_free = |(tip, name): &(Option<String>, String)| {
            tip.as_ref().is_none_or(|tip| tip == base && !repository.is_checked_out(name))
        };
        let (tip, branch) = names.find(is_free).unwrap_or_default();
        repository.move_branch(&branch, tip.as_deref(), base)?;
        Ok(Candidate {
            branch,
            base: base.clone(),
            commit: base.clone(),
            stacked_on: foundation.on.clone(),
            ..Candidate::default()
        })
    }
}
