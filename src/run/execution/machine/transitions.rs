//! The decisions of a run: what follows from each result.

use super::protocol::{Action, Ending, GreenOutcome, HandEdited, StepResult, Tip, WorkTaken};
use super::state::{Phase, RunState};
use crate::agent::{Route, Thresholds};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{CommitId, RunId};
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::breaker::{self, Knowledge, Limits, Loop, Mode, Rule};
use crate::factory::prompt::{Cause, Feedback};
use crate::proof::Receipt;
use crate::proof::rules::{Flag, FlagKind};
use crate::remote::outside_gate::{GateVerdict, Ruling};
use crate::run::planning::steps::{self, Step};
use crate::run::status::journal::Next;
use crate::run::status::report::review_hint;
use crate::run::steps::catch_up::Restacked;
use crate::run::steps::implement::{AgentFault, AgentTurn, FaultKind};
use crate::run::steps::judgement::{self, Judgement, Verdict};
use crate::run::steps::review::ReviewTurn;
use crate::spec::{Risk, SpecId};
use crate::store::record::{LoopRecord, Proof, RunOutcome};

/// How often a reviewer may send one run's work back, unless its step says.
const MAX_REJECTIONS: u32 = 2;

/// The facts of one run that no result changes.
#[derive(Debug)]
pub struct Machine {
    pub id: SpecId,
    pub run_id: RunId,
    pub risk: Risk,
    /// A person judges the spec, and no check does.
    pub is_manual: bool,
    pub steps: Vec<Step>,
    /// The base that the candidate should have.
    pub base: CommitId,
    /// The specs whose candidates are part of that base.
    pub stacked_on: Vec<String>,
    pub may_call_agent: bool,
    pub breaker_mode: Mode,
    pub thresholds: Thresholds,
    pub after_green: AfterGreen,
}

/// What the person asked to be done with green work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AfterGreen {
    LeaveInReview,
    Accept,
    Publish,
}

impl Machine {
    /// The first action, for a state that was just read from its journal.
    pub const FIRST_ACTION: Action = Action::ReadBranch;

    pub fn next(&self, mut state: RunState, result: StepResult) -> (RunState, Action) {
        let action = self.transition(&mut state, result);
        (state, action)
    }

    fn transition(&self, state: &mut RunState, result: StepResult) -> Action {
        let phase = std::mem::replace(&mut state.phase, Phase::Finished);
        match (phase, result) {
            (Phase::Finished, _) => Action::Finish(Ending::Stopped(out_of_turn())),
            (Phase::Settling(ended), StepResult::Done) => Action::Finish(self.ending(state, ended)),
            (Phase::Settling(_), StepResult::Failed(error)) => Action::Finish(Ending::Stopped(error)),
            (Phase::Settling(_), _) => Action::Finish(Ending::Stopped(out_of_turn())),
            (_, StepResult::Failed(error)) => stop(state, error),

            (Phase::ReadingBranch, StepResult::BranchAt(tip)) => branch_read(state, tip),
            (Phase::TakingLeftWork, StepResult::LeftWork(work)) => left_work_taken(state, work),
            (Phase::TakingHandEdits, StepResult::HandEdits(edited)) => hand_edits_taken(state, edited),
            (Phase::Restacking, StepResult::Restacked(restacked)) => self.restacked(state, restacked),
            (Phase::MovingToNewBase { conflicts }, StepResult::BranchAt(tip)) => {
                self.moved_to_new_base(state, tip, conflicts)
            }

            (Phase::Saving { then_stop: Some(error) }, StepResult::Done) => stop(state, error),
            (Phase::Saving { then_stop: None }, StepResult::Done) => self.begin_step(state),
            (Phase::AskingBudget, StepResult::Budget(refusal)) => budget_answered(state, refusal),
            (Phase::Preflight, StepResult::Done) => begin_iteration(state),
            (Phase::Implementing, StepResult::Implemented { turn, work, out_of_funds }) => {
                self.implemented(state, turn, work, out_of_funds)
            }
            (Phase::Checking, StepResult::Checked(receipts)) => self.checked(state, receipts),
            (Phase::Judging, StepResult::Judged(judgement)) => self.judged(state, judgement),
            (Phase::Reviewing, StepResult::Reviewed(turn)) => self.reviewed(state, turn),
            (Phase::AskingGate { id, required }, StepResult::GateAnswered(answer)) => {
                self.gate_answered(state, &id, required, answer)
            }
            _ => stop(state, out_of_turn()),
        }
    }

    fn restacked(&self, state: &mut RunState, restacked: Option<Restacked>) -> Action {
        let Some(Restacked { commit, conflicts }) = restacked else { return self.begin_steps(state) };
        if !self.may_call_agent
            && let Some(path) = conflicts.first()
        {
            return stop(state, self.needs_an_agent(format!("it conflicts with its new base in {path}")));
        }
        state.phase = Phase::MovingToNewBase { conflicts };
        Action::MoveBranch(commit)
    }

    fn moved_to_new_base(&self, state: &mut RunState, tip: Tip, conflicts: Vec<RepoPath>) -> Action {
        state.move_to(tip);
        state.record.candidate.base = self.base.clone();
        if let Some(feedback) = judgement::conflict_markers(&conflicts) {
            state.feedback = Some(feedback);
            state.conflicts = conflicts;
            state.next = Next::Implement;
        }
        self.begin_steps(state)
    }

    /// Finds the step to go on from, now that the candidate is up to date.
    fn begin_steps(&self, state: &mut RunState) -> Action {
        state.record.candidate.stacked_on = self.stacked_on.clone();
        let worker = state.worker.filter(|&place| self.steps.get(place).is_some_and(Step::is_work));
        let last_work = self.steps.iter().rposition(Step::is_work);
        state.place = match state.next {
            Next::Implement => worker.unwrap_or(0),
            Next::Judge => worker.or(last_work).map_or(0, |done| done + 1),
        };
        save(state)
    }

    fn begin_step(&self, state: &mut RunState) -> Action {
        let Some(step) = self.steps.get(state.place) else { return self.after_last_step(state) };
        match &step.action {
            steps::Action::Work(_) => self.begin_work(state),
            steps::Action::Check(id) => {
                state.phase = Phase::Checking;
                Action::RunCheck(id.clone())
            }
            steps::Action::Judge => {
                state.phase = Phase::Judging;
                Action::Judge
            }
            steps::Action::Review(_) if self.may_call_agent => {
                state.phase = Phase::Reviewing;
                Action::Review { place: state.place }
            }
            steps::Action::Review(_) => {
                flag(state, FlagKind::ReviewUnsure, "the reviewer has not seen it since it was checked again");
                self.step_passed(state)
            }
            steps::Action::Gate(gate) => {
                state.phase = Phase::AskingGate { id: gate.id.clone(), required: gate.required };
                Action::AskGate(gate.clone())
            }
        }
    }

    fn step_passed(&self, state: &mut RunState) -> Action {
        state.place += 1;
        self.begin_step(state)
    }

    fn begin_work(&self, state: &mut RunState) -> Action {
        state.next = Next::Implement;
        state.worker = Some(state.place);
        state.green_commit = None;
        if !self.may_call_agent {
            let why = state.feedback.as_ref().map_or("it has no work to check", |feedback| &feedback.summary);
            return stop(state, self.needs_an_agent(why.to_owned()));
        }
        state.phase = Phase::AskingBudget;
        Action::AskBudget
    }

    fn needs_an_agent(&self, why: String) -> Error {
        Error::failed(Code::Failed, why)
            .hint(format!("run `{}` to have an agent mend it", self.id.command("run --rebase")))
    }

    fn implemented(
        &self,
        state: &mut RunState,
        turn: AgentTurn,
        work: Result<WorkTaken>,
        out_of_funds: Option<Error>,
    ) -> Action {
        // However the agent ended, its notes and its work are kept.
        state.notes = turn.notes;
        state.lessons = turn.lessons;
        self.record_loops(state, &turn.loops, state.record.iterations + 1);
        let is_idle = work.as_ref().is_ok_and(|work| work.moved_to.is_none() && work.records_touched.is_empty());
        let taken = work.map(|work| state.take(work));
        let fault = match (turn.ending, taken) {
            (Err(error), _) | (_, Err(error)) => return stop(state, error),
            (Ok(fault), Ok(())) => fault,
        };
        state.agent_idle = is_idle;
        match &fault {
            Some(AgentFault { kind: FaultKind::DidNotStart, message }) if is_idle => {
                let hint = "a run sees committed files, programs on PATH, and files that `--agent-command` names by absolute path";
                return stop(
                    state,
                    Error::failed(Code::NoAgent, format!("the agent did not start: {message}")).hint(hint),
                );
            }
            Some(AgentFault { kind: FaultKind::Looped, message }) => state.loops.push(message.clone()),
            _ => {}
        }
        state.record.iterations += 1;
        state.agent_fault = fault.as_ref().map(|fault| fault.message.clone());
        state.next = Next::Judge;
        if let Some(question) = turn.question {
            let error = Error::refused(Code::NeedsHuman, format!("the agent asks: {question}"));
            state.question = Some(question);
            return stop(state, error.hint(format!("run `{}`", self.id.command("grill"))));
        }
        if let Some(AgentFault { kind: FaultKind::SpentItsBudget, message }) = fault {
            return stop(state, out_of_funds.unwrap_or_else(|| Error::new(Exit::Budget, Code::Budget, message)));
        }
        state.place += 1;
        save(state)
    }

    /// The record is tracked, so it gets each loop's summary, which quotes no argument.
    fn record_loops(&self, state: &mut RunState, found: &[Loop], iteration: u32) {
        for found in found {
            state.record.loops.push(LoopRecord {
                iteration,
                rule: found.rule,
                reason: found.summary(),
                halt: self.breaker_mode == Mode::Halt,
                would_halt: true,
            });
        }
    }

    fn checked(&self, state: &mut RunState, receipts: Vec<Receipt>) -> Action {
        state.receipts = receipts;
        match judgement::red_checks(&state.receipts) {
            Some(feedback) => self.send_back(state, feedback),
            None => self.step_passed(state),
        }
    }

    fn judged(&self, state: &mut RunState, judgement: Judgement) -> Action {
        state.receipts = judgement.receipts;
        state.escalated = false;
        state.green_commit = None;
        let green = match judgement.verdict {
            Verdict::Green(green) => green,
            Verdict::Red(feedback) => return self.send_back(state, feedback),
            Verdict::Unfinished(error) => return stop(state, error),
        };
        state.green_commit = Some(state.record.candidate.commit.clone());
        state.record.candidate.proof = green.proof;
        state.record.candidate.flags = green.flags;
        state.record.candidate.checked_afresh = green.checked_afresh;
        state.record.receipts_without = green.receipts_without;
        self.step_passed(state)
    }

    /// A reviewer can send work back or flag it, and can never make it green.
    fn reviewed(&self, state: &mut RunState, turn: ReviewTurn) -> Action {
        self.record_loops(state, &turn.loops, state.record.iterations);
        let answer = match turn.answer {
            Ok(answer) => answer,
            Err(error) => return stop(state, error),
        };
        state.record.review = answer.opinion().cloned();
        let route = answer.route(self.thresholds);
        if route == Route::Escalate {
            state.escalated = true;
        }
        match (route, answer.opinion()) {
            (Route::Approve, _) => {}
            (Route::Reject, Some(opinion)) => {
                let feedback = Feedback::new(Cause::Review, "the reviewer sent it back", vec![opinion.objections()]);
                return self.send_back(state, feedback);
            }
            _ => flag(state, FlagKind::ReviewUnsure, answer.describe()),
        }
        self.step_passed(state)
    }

    /// A required gate must pass. Any other is heard, and raises a flag if it does not.
    fn gate_answered(&self, state: &mut RunState, id: &str, required: bool, answer: Result<GateVerdict>) -> Action {
        state.record.gates.retain(|earlier| earlier.binding.gate != id);
        if let Ok(verdict) = &answer {
            state.record.gates.push(verdict.clone());
        }
        let summary = format!("the gate {id} refused it");
        match answer {
            Ok(GateVerdict { verdict: Ruling::Pass, .. }) => {}
            Ok(verdict) if required => {
                return self.send_back(state, Feedback::new(Cause::Gate, summary, vec![verdict.message]));
            }
            Ok(verdict) => flag(state, FlagKind::Gate, format!("{summary}: {}", text::one_line(&verdict.message))),
            Err(error) if error.code == Code::GateUnverified && !required => flag(state, FlagKind::Gate, error.message),
            Err(error) => return stop(state, error),
        }
        self.step_passed(state)
    }

    /// Sends the work back to an agent from the step under way, unless that has been done too often or to no effect.
    fn send_back(&self, state: &mut RunState, feedback: Feedback) -> Action {
        let step = &self.steps[state.place];
        if let Err(error) = self.count_rework(state, step, &feedback) {
            return stop(state, error);
        }
        state.place = self.rework_place(step, state.place);
        state.worker = Some(state.place);
        state.next = Next::Implement;

        let summary = feedback.summary.clone();
        let found = observe_failed_round(state, &summary);
        let mut loop_reason = None;
        if let Some(found) = &found
            && found.rule == Rule::SameTree
        {
            self.record_loops(state, std::slice::from_ref(found), state.record.iterations);
            loop_reason = Some(went_back(&summary));
        }

        let agent_fault = state.agent_fault.take();
        if agent_fault.is_none() && state.record.iterations > 0 {
            state.record.false_claims += 1;
        }
        let then_stop = self.reason_to_give_up(state, found.map(|found| found.rule), agent_fault.as_ref(), &summary);
        state.feedback = Some(Feedback { agent_fault, ..feedback });
        state.phase = Phase::Saving { then_stop };
        Action::SendBack { summary, loop_reason }
    }

    /// A check with no bound of its own has the budget's.
    fn count_rework(&self, state: &mut RunState, step: &Step, feedback: &Feedback) -> Result<()> {
        let most = match (&step.rework, &step.action) {
            (Some(rework), _) => Some(rework.max_reworks),
            (None, steps::Action::Review(_)) => Some(MAX_REJECTIONS),
            (None, _) => None,
        };
        let done = state.reworks.entry(step.id.clone()).or_default();
        if most.is_none_or(|most| *done < most) {
            *done += 1;
            return Ok(());
        }
        let mut why = format!("after {}, {}. ", text::count(*done as usize, "rework"), feedback.summary);
        if feedback.cause == Cause::Review {
            why += &text::one_line(&feedback.details.concat());
        }
        Err(Error::failed(Code::Failed, why.trim_end_matches(['.', ' ']))
            .hint(format!("judge it yourself with `{}`", self.id.command("diff"))))
    }

    /// The step that this one names, else the nearest agent before it, else the first.
    fn rework_place(&self, step: &Step, place: usize) -> usize {
        let named =
            step.rework.as_ref().and_then(|rework| self.steps.iter().position(|other| other.id == rework.reject_to));
        let nearest = self.steps[..place].iter().rposition(Step::is_work);
        let first = self.steps.iter().position(Step::is_work);
        named.or(nearest).or(first).unwrap_or(0)
    }

    /// `repeated` is the rule by which this failure repeats an earlier one, if it does.
    fn reason_to_give_up(
        &self,
        state: &RunState,
        repeated: Option<Rule>,
        agent_fault: Option<&String>,
        summary: &str,
    ) -> Option<Error> {
        let see_logs = format!("see `loop-factory runs logs {}`", self.run_id);
        let halted = |why: String| Some(Error::new(Exit::Halted, Code::Halted, why).hint(&see_logs));
        if let Some(second) = state.loops.get(1) {
            return halted(format!("a second loop: {second}"));
        }
        if repeated? == Rule::SameTree {
            return if self.breaker_mode == Mode::Halt { halted(went_back(summary)) } else { None };
        }
        match agent_fault {
            Some(fault) if !state.loops.contains(fault) => {
                let why = format!("the agent failed twice and changed nothing: {fault}");
                Some(Error::failed(Code::Failed, why).hint(&see_logs))
            }
            _ => halted(format!("the same failure twice on an unchanged tree: {summary}")),
        }
    }

    /// This is the only way to a green outcome, and it asks the judge's word whatever the steps were.
    fn after_last_step(&self, state: &mut RunState) -> Action {
        let candidate = &state.record.candidate;
        if state.green_commit.as_ref() != Some(&candidate.commit) {
            let error = Error::usage(Code::BadRecord, "the stored plan of this run does not judge its last work");
            return stop(state, error.hint("run `loop-factory runs clean`"));
        }
        let (outcome, reason) = match candidate.proof {
            Some(Proof::BaseRed) => (RunOutcome::Proven, "green, and red on the base"),
            Some(Proof::OverlayRed) => (RunOutcome::Proven, "green, and its tests are red on the base"),
            None if self.is_manual => (RunOutcome::Unproven, "a person judges it against its criteria"),
            None if candidate.commit == candidate.base => (RunOutcome::Unproven, "green, but nothing was changed"),
            None => (RunOutcome::Unproven, "green, but no check was red without the change"),
        };
        settle(state, Ok(GreenOutcome { outcome, reason }))
    }

    fn ending(&self, state: &RunState, ended: Result<GreenOutcome>) -> Ending {
        let outcome = match ended {
            Ok(green) => green.outcome,
            Err(error) => return Ending::Stopped(error),
        };
        if state.escalated {
            let error = Error::refused(Code::NeedsHuman, "its checks are green, but the reviewer could not judge it");
            return Ending::Stopped(error.hint(review_hint(&self.id)));
        }
        let candidate = &state.record.candidate;
        match self.after_green {
            AfterGreen::LeaveInReview => Ending::InReview,
            AfterGreen::Publish if candidate.commit == candidate.base => Ending::NothingToPublish,
            AfterGreen::Publish => Ending::Publish,
            AfterGreen::Accept if !candidate.flags.is_empty() => Ending::LeftForPerson("it is flagged".into()),
            AfterGreen::Accept if outcome != RunOutcome::Proven => Ending::LeftForPerson("it is unproven".into()),
            AfterGreen::Accept if self.risk != Risk::Low => Ending::LeftForPerson(format!("its risk is {}", self.risk)),
            AfterGreen::Accept => Ending::Accept,
        }
    }
}

/// The branch may have moved since the last run, so what was found then no longer counts.
fn branch_read(state: &mut RunState, tip: Tip) -> Action {
    state.move_to(tip);
    state.record.candidate.proof = None;
    state.record.candidate.flags.clear();
    state.record.candidate.checked_afresh = false;
    state.phase = Phase::TakingLeftWork;
    Action::TakeLeftWork
}

fn left_work_taken(state: &mut RunState, work: Option<WorkTaken>) -> Action {
    if let Some(work) = work {
        state.take(work);
    }
    state.phase = Phase::TakingHandEdits;
    Action::TakeHandEdits
}

fn hand_edits_taken(state: &mut RunState, edited: Option<HandEdited>) -> Action {
    if let Some(HandEdited { moved_to, editor }) = edited {
        state.move_to(moved_to);
        let editors = &mut state.record.candidate.edited_by;
        if !editors.contains(&editor) {
            editors.push(editor);
        }
    }
    state.phase = Phase::Restacking;
    Action::Restack
}

fn budget_answered(state: &mut RunState, refusal: Option<Error>) -> Action {
    let Some(mut refusal) = refusal else {
        state.phase = Phase::Preflight;
        return Action::Preflight;
    };
    if let Some(feedback) = &state.feedback {
        refusal.message += &format!("; {}", feedback.summary);
    }
    stop(state, refusal)
}

fn begin_iteration(state: &mut RunState) -> Action {
    state.phase = Phase::Implementing;
    Action::Implement { place: state.place }
}

/// Shows a failed iteration to the loop detector, as one step on the candidate's tree.
fn observe_failed_round(state: &mut RunState, summary: &str) -> Option<Loop> {
    let round = breaker::Step {
        tool: "iteration".into(),
        error: Some(summary.to_owned()),
        tree: state.tree.as_ref().map(ToString::to_string),
        ..breaker::Step::default()
    };
    // A whole iteration is dear, so once more is already too often.
    let limits = Limits { max_failures: 2, max_returns: 1, ..Limits::default() };
    state.rounds.observe(&round, Knowledge::Results, limits)
}

fn went_back(summary: &str) -> String {
    format!("it went back to files that had failed before: {summary}")
}

fn flag(state: &mut RunState, kind: FlagKind, message: impl Into<String>) {
    state.record.candidate.flags.push(Flag::new(kind, message));
}

fn save(state: &mut RunState) -> Action {
    state.phase = Phase::Saving { then_stop: None };
    Action::Save
}

fn stop(state: &mut RunState, error: Error) -> Action {
    settle(state, Err(error))
}

fn settle(state: &mut RunState, ended: Result<GreenOutcome>) -> Action {
    state.phase = Phase::Settling(ended.clone());
    Action::Settle(ended)
}

/// A result that answers no action under way is a fault in the executor.
fn out_of_turn() -> Error {
    Error::failed(Code::Internal, "a step of the run answered out of turn").hint("run the command again")
}
