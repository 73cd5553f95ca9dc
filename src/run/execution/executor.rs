//! The executor: does what the state machine says, and tells it what came of that.
//!
//! It decides nothing. Between admission and the run's end, every move of the branch and every record is written here,
//! under the lease's guard.

use std::ops::ControlFlow;
use std::time::Duration;

use super::admit::{Admitted, Assignment, RunRecords};
use super::batch::Batch;
use super::machine::{
    Action, AfterGreen, Ending, GreenOutcome, HandEdited, RunFacts, RunState, StepResult, Tip, WorkTaken,
};
use super::settle::Conclusion;
use super::{finish, machine, redirect, settle};
use crate::agent::Agent;
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::engine::EventKind;
use crate::host::git::{Author, no_such_revision};
use crate::host::mask;
use crate::run::checkouts::{Role, RunEnvironment, SandboxedCheckout};
use crate::run::planning::budget::{Meters, Spent};
use crate::run::planning::plan::{Plan, ResolvedAgent};
use crate::run::planning::staffing;
use crate::run::status::progress::Reporter;
use crate::run::status::report::RunReport;
use crate::run::status::workspaces;
use crate::run::steps::context::RunContext;
use crate::run::steps::implement::Briefing;
use crate::run::steps::judge::RunWork;
use crate::run::steps::message_check;
use crate::run::steps::review::ReviewCall;
use crate::run::steps::steering::Steering;
use crate::run::steps::{baseline, catch_up, checks, gates, implement, judge, review};
use crate::store::record::{Candidate, RunRecord, Signal};

/// How many rejections and amendments one run takes. It stops at the next.
const MAX_REDIRECTIONS: u32 = 10;

/// Takes an admitted spec to its end.
pub fn execute(batch: &Batch<'_>, mut admitted: Admitted) -> RunReport {
    let mut redirections = 0;
    let report = loop {
        match carry_out(batch, &mut admitted, redirections < MAX_REDIRECTIONS) {
            ControlFlow::Break(report) => break report,
            ControlFlow::Continue(assignment) => admitted.assignment = assignment,
        }
        redirections += 1;
    };
    // The claim is released first, while the lease still keeps this machine's other runners away.
    drop(admitted.claim);
    report
}

/// Works on the run's assignment until the run ends, or gets a new one.
fn carry_out(batch: &Batch<'_>, admitted: &mut Admitted, may_redirect: bool) -> ControlFlow<RunReport, Assignment> {
    let runner = batch.runner;
    let facts = facts_of(batch, admitted);
    let Admitted { assignment, lease, claim, workspace, records, .. } = admitted;
    let plan = &assignment.plan;
    let run_id = records.journal.run_id.clone();
    let meters = Meters::new(plan.rules.allowance, spent_by(&records.journal.record), batch.total.clone());
    let mut progress = Reporter::new(plan.id(), runner.observe, &meters);
    progress.log_to(&runner.store.folder(&run_id), lease.fence);
    let context = RunContext {
        environment: &runner.environment,
        key: &runner.key,
        id: plan.id().clone(),
        run_id,
        rules: &plan.rules,
        lease,
        claim: claim.as_ref(),
        mandate: Some(&assignment.mandate),
        workspace: workspace.clone(),
        warmth: runner.warmth(),
        known: &runner.known,
        meters,
        progress,
    };
    let mut executor = Executor {
        batch,
        environment: &runner.environment,
        context: &context,
        assignment,
        plan,
        facts: &facts,
        may_redirect: may_redirect && facts.may_call_agent,
        records,
    };
    match executor.run() {
        Stop::Redirected(assignment) => ControlFlow::Continue(*assignment),
        Stop::Ended(ending) => {
            // An acceptance is a job of its own.
            context.warmth.leave();
            ControlFlow::Break(finish::finish(batch, &context, assignment, &executor.records.journal, ending))
        }
    }
}

fn facts_of(batch: &Batch<'_>, admitted: &Admitted) -> RunFacts {
    let Admitted { assignment: Assignment { plan, .. }, stack_base, .. } = admitted;
    let after_green = if batch.publisher.is_some() {
        AfterGreen::Publish
    } else if batch.request.options.accept {
        AfterGreen::Accept
    } else {
        AfterGreen::LeaveInReview
    };
    let is_driven = plan.agents.implementer().is_ok_and(|implementer| implementer.agent.is_driven());
    RunFacts {
        id: plan.id().clone(),
        risk: plan.spec().risk,
        is_manual: plan.spec().verification.is_manual(),
        steps: plan.steps.clone(),
        base: stack_base.commit.clone(),
        stacked_on: stack_base.on.clone(),
        may_call_agent: !batch.request.without_agent,
        builders: plan.agents.builders().map(ResolvedAgent::name_and_model).collect(),
        iterations: plan.rules.allowance.iterations,
        most_iterations: plan.rules.most_iterations,
        writes_tests: plan.first_tests.are_to_write(),
        gap_rounds: batch.runner.environment.settings.proof.rounds.unwrap_or(is_driven.into()).into(),
        breaker_mode: batch.runner.environment.settings.breaker.mode,
        thresholds: plan.thresholds,
        after_green,
    }
}

/// What a run had spent before it was resumed.
fn spent_by(record: &RunRecord) -> Spent {
    let time = Duration::try_from_secs_f64(record.seconds).unwrap_or_default();
    Spent { iterations: record.iterations, time, usage: record.usage, shares: record.spending.clone(), model_calls: 0 }
}

struct Executor<'a> {
    batch: &'a Batch<'a>,
    environment: &'a RunEnvironment,
    context: &'a RunContext<'a>,
    assignment: &'a Assignment,
    plan: &'a Plan,
    facts: &'a RunFacts,
    may_redirect: bool,
    records: &'a mut RunRecords,
}

/// Why the executor has no more to do on an assignment.
enum Stop {
    Ended(Ending),
    Redirected(Box<Assignment>),
}

impl Executor<'_> {
    fn run(&mut self) -> Stop {
        let meters = &self.context.meters;
        let mut state = RunState::from_journal(&self.records.journal);
        let mut action = machine::FIRST_ACTION;
        meters.start_clock();
        loop {
            let result = match self.perform(action, &state) {
                Ok(ControlFlow::Break(stop)) => return stop,
                Ok(ControlFlow::Continue(result)) => result,
                Err(error) => StepResult::Failed(error),
            };
            let iterations_before = state.record.iterations;
            (state, action) = machine::next(self.facts, state, result);
            // The machine decides whether a session counts as an iteration, and the budgets follow it.
            meters.charge_iterations(state.record.iterations - iterations_before);
        }
    }

    fn perform(&mut self, action: Action, state: &RunState) -> Result<ControlFlow<Stop, StepResult>> {
        let Self { context, plan, .. } = *self;
        let candidate = &state.record.candidate;
        let result = match action {
            Action::ReadBranch => StepResult::BranchAt(self.read_branch(candidate)?),
            Action::TakeLeftWork => StepResult::LeftWork(self.take_left_work(&state.record)?),
            Action::TakeHandEdits => StepResult::HandEdits(self.take_hand_edits(candidate)?),
            Action::NoteHandEdits { edits, editor } => self.note_hand_edits(&edits, &editor)?,
            Action::Restack => StepResult::Restacked(catch_up::restack(context, candidate, &self.facts.base)?),
            Action::MoveBranch(commit) => StepResult::BranchAt(self.move_branch(candidate, commit)?),
            Action::GoBackTo(green) => StepResult::BranchAt(self.go_back_to(candidate, green)?),
            Action::Save => self.save(state)?,
            Action::SendBack { summary, loop_reason } => {
                context.progress.feedback(&summary);
                if let Some(reason) = loop_reason {
                    context.progress.found_loop(&reason, self.facts.breaker_mode);
                }
                self.save(state)?
            }
            Action::HandOver(handover) => {
                context.progress.feedback(&handover.describe());
                self.save(state)?
            }
            Action::AskBudget => StepResult::Budget(context.meters.refusal(state.escalation.extra_iterations)),
            Action::Preflight => self.preflight(&state.record)?,
            Action::Implement { place } => self.implement(state, place)?,
            Action::RunCheck(id) => StepResult::Checked(checks::run_one(context, plan, &candidate.commit, &id)?),
            Action::Judge => self.judge(state),
            Action::Review { place } => self.review(state, place)?,
            Action::AskGate(gate) => {
                StepResult::GateAnswered(gates::ask(context, &gate, &plan.intent, &candidate.base, &candidate.commit))
            }
            Action::Settle(ended) => return self.settle(state, ended),
            Action::Finish(ending) => return Ok(ControlFlow::Break(Stop::Ended(ending))),
        };
        Ok(ControlFlow::Continue(result))
    }

    fn read_branch(&self, candidate: &Candidate) -> Result<Tip> {
        let branch = &candidate.branch;
        let commit = self.environment.repository.branch_tip(branch).ok_or_else(|| no_such_revision(branch.as_str()))?;
        self.tip_at(commit)
    }

    /// Moves the branch on from where this run last saw it.
    fn move_branch(&self, candidate: &Candidate, to: CommitId) -> Result<Tip> {
        let tip = self.tip_at(to)?;
        let _guard = self.context.lease.guard()?;
        self.environment.repository.move_branch(&candidate.branch, Some(&candidate.commit), &tip.commit)?;
        Ok(tip)
    }

    /// What was done since stays in the branch's history.
    fn go_back_to(&self, candidate: &Candidate, green: CommitId) -> Result<Tip> {
        let green = self.tip_at(green)?;
        if green.commit == candidate.commit {
            return Ok(green);
        }
        let undone = &candidate.commit;
        self.context
            .progress
            .feedback(&format!("the work on the gaps, {undone:.10}, did not end green, and is undone"));
        let message = format!("{}: back to its last green work", self.plan.id());
        let commit = self.environment.repository.commit(&green.tree, &[undone], &message, Author::Factory)?;
        self.move_branch(candidate, commit)
    }

    fn tip_at(&self, commit: CommitId) -> Result<Tip> {
        let tree = self.environment.repository.tree_of(&commit).ok_or_else(|| no_such_revision(commit.as_str()))?;
        Ok(Tip { commit, tree })
    }

    fn take_left_work(&self, record: &RunRecord) -> Result<Option<WorkTaken>> {
        let mut checkout = self.context.checkout(Role::Agent);
        if checkout.commit() != Some(&record.candidate.commit) {
            return Ok(None);
        }
        self.take_work(&mut checkout, &record.candidate, record.iterations).map(Some)
    }

    fn take_work(
        &self,
        checkout: &mut SandboxedCheckout<'_>,
        candidate: &Candidate,
        iteration: u32,
    ) -> Result<WorkTaken> {
        // A runner that has lost its lease must not touch a workspace that may be another's by now.
        drop(self.context.lease.guard()?);
        let repository = &self.environment.repository;
        let snapshot = implement::snapshot(repository, &self.context.id, checkout, &candidate.commit, iteration)?;
        let mut taken = WorkTaken { moved_to: None, records_touched: snapshot.records_touched };
        if let Some(commit) = snapshot.commit {
            let tip = self.move_branch(candidate, commit)?;
            checkout.mark(Some(&tip.commit))?;
            taken.moved_to = Some(tip);
        }
        Ok(taken)
    }

    fn trial_checkout(&self) -> Result<SandboxedCheckout<'_>> {
        let workspace = workspaces::for_trial(&self.environment.project, self.plan.id())?;
        Ok(SandboxedCheckout::open(self.environment, &workspace, Role::Person))
    }

    fn take_hand_edits(&self, candidate: &Candidate) -> Result<Option<HandEdited>> {
        let actor = self.batch.runner.factory.caller.actor;
        let found = catch_up::commit_hand_edits(self.context, &self.trial_checkout()?, &candidate.commit, actor)?;
        let Some(catch_up::HandEdits { edits, merged, editor }) = found else { return Ok(None) };
        Ok(Some(HandEdited { moved_to: self.move_branch(candidate, merged)?, edits, editor }))
    }

    fn note_hand_edits(&self, edits: &CommitId, editor: &str) -> Result<StepResult> {
        self.trial_checkout()?.mark(Some(edits))?;
        let locked_queue = self.batch.runner.factory.locked_queue()?;
        let _guard = self.context.lease.guard()?;
        let mut locked_spec = locked_queue.locked_spec(self.plan.id().as_str())?;
        let mut event = locked_spec.event(EventKind::Signal, Signal::Edit);
        event.message = Some(format!("{editor} edited the candidate by hand: {edits}"));
        locked_spec.record(event)?;
        Ok(StepResult::Done)
    }

    fn preflight(&self, record: &RunRecord) -> Result<StepResult> {
        let base = &record.candidate.base;
        self.plan.agents.require_installed()?;
        for warning in staffing::ignored_words(self.plan.spec(), self.batch.runner.factory) {
            self.context.progress.warn(&warning);
        }
        baseline::warm_up(self.context, self.plan, base)?;
        // Once an agent has been paid, a red base is no reason to throw its work away.
        if record.iterations == 0 {
            baseline::require_healthy(self.context, self.plan, base)?;
            message_check::rehearse(self.context, self.plan, base)?;
        }
        Ok(StepResult::Done)
    }

    fn implement(&mut self, state: &RunState, place: usize) -> Result<StepResult> {
        let Self { context, plan, .. } = *self;
        let briefing = Briefing {
            iteration: state.record.iterations + 1,
            resolved: plan.agents.builder(place, state.escalation.builder)?,
            candidate: &state.record.candidate,
            notes: &state.notes,
            lessons: &state.lessons,
            links: &state.links,
            feedback: state.feedback.as_ref(),
            loops: &state.loops,
            rejections: &self.assignment.rejections,
            most_iterations: self.facts.iterations.saturating_add(state.escalation.extra_iterations),
            handover: state.record.handovers.last().filter(|last| last.after_iterations == state.record.iterations),
            has_successor: machine::has_successor(self.facts, state),
        };
        let mut checkout = implement::prepare(context, plan, &briefing)?;
        let prompt = implement::render_prompt(context, plan, &briefing, &checkout.mail())?;
        let stored = checkout.as_if_unseated(&prompt);
        self.records.manifest.prompt_path = Some(self.write_prompt("implement", &briefing.resolved.agent, &stored)?);

        let steering = Steering::new(context, self.records.journal.heard.clone());
        let turn = implement::run_agent(context, &mut checkout, &briefing, &prompt, &steering);
        self.records.journal.heard = steering.into_heard();
        let work = self.take_work(&mut checkout, briefing.candidate, briefing.iteration);
        // An agent that was cut short, or changed nothing, has not answered the rejection.
        if turn.ending.is_ok() && work.as_ref().is_ok_and(|work| work.moved_to.is_some()) {
            self.records.journal.answers = self.assignment.last_rejection.clone();
        }
        Ok(StepResult::Implemented { turn, work, out_of_funds: context.meters.out_of_funds() })
    }

    fn judge(&self, state: &RunState) -> StepResult {
        let work = RunWork {
            handovers: state.escalation.builder,
            base: &state.record.candidate.base,
            commit: &state.record.candidate.commit,
            records_touched: &state.records_touched,
            conflicts: &state.conflicts,
            agent_did_nothing: state.agent_did_nothing(),
            notes: &state.notes,
            links: &state.links,
        };
        StepResult::Judged(judge::judge(self.context, self.plan, &work))
    }

    fn review(&self, state: &RunState, place: usize) -> Result<StepResult> {
        let candidate = &state.record.candidate;
        let reviewer = self.plan.agents.at(place)?;
        let prompt = review::render_prompt(
            self.context,
            self.plan,
            place,
            candidate,
            &state.receipts,
            &self.assignment.rejections,
        )?;
        self.write_prompt("review", &reviewer.agent, &prompt)?;
        let call = ReviewCall {
            reviewer,
            commit: &candidate.commit,
            prompt: &prompt,
            criteria: self.plan.spec().criteria.len(),
            iteration: state.record.iterations.max(1),
        };
        review::ask(self.context, &call).map(StepResult::Reviewed)
    }

    fn write_prompt(&self, purpose: &str, agent: &Agent, prompt: &str) -> Result<ProjectPath> {
        let path = project::prompt_path(self.plan.id(), purpose, &agent.name);
        let _guard = self.context.lease.guard()?;
        let masked = mask::stored_with(prompt, &self.context.workspace, "<workspace>");
        self.environment.project.write_prompt(&path, &masked)?;
        Ok(path)
    }

    fn save(&mut self, state: &RunState) -> Result<StepResult> {
        self.update_journal(state);
        let _guard = self.context.lease.guard()?;
        self.batch.runner.store.write(&self.records.journal)?;
        Ok(StepResult::Done)
    }

    fn settle(&mut self, state: &RunState, mut ended: Result<GreenOutcome>) -> Result<ControlFlow<Stop, StepResult>> {
        self.context.meters.stop_clock();
        self.update_journal(state);
        if self.may_redirect && ended.as_ref().err().is_none_or(|error| error.code == Code::Overruled) {
            match redirect::redirect(self.batch, self.context, self.assignment, self.records) {
                Ok(Some(assignment)) => return Ok(ControlFlow::Break(Stop::Redirected(Box::new(assignment)))),
                Ok(None) => {}
                Err(error) => ended = Err(error),
            }
        }
        self.records.manifest.receipts = state.receipts.clone();
        let conclusion = Conclusion { ended, question: state.question.clone(), has_agent: self.facts.may_call_agent };
        settle::settle(self.batch.runner, self.context, self.plan, &self.assignment.mandate, self.records, conclusion)?;
        Ok(ControlFlow::Continue(StepResult::Done))
    }

    /// Brings the journal in memory up to date with the state and the meters.
    fn update_journal(&mut self, state: &RunState) {
        let journal = &mut self.records.journal;
        let spent = self.context.meters.spent();
        state.store_in(journal);
        journal.record.usage = spent.usage;
        journal.record.spending = spent.shares;
        if let Ok(builder) = self.plan.agents.implementer_after(state.escalation.builder) {
            journal.record.model.clone_from(&builder.part.model);
            self.records.manifest.name_agent(&builder.agent);
        }
        journal.record.seconds = spent.time.as_millis() as f64 / 1000.0;
    }
}
