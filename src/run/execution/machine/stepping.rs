//! The decisions of each step: whether it may begin, and what its result means.

use super::ending::{after_last_step, await_approval, stop};
use super::facts::RunFacts;
use super::protocol::{Action, Tip, WorkTaken};
use super::rework::{record_loops, send_back};
use super::state::{Phase, RunState};
use super::{escalation, gaps, last_green};
use crate::agent::Route;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::proof::Receipt;
use crate::proof::judge::{self, Green, Judgement, Verdict};
use crate::proof::judge::{Cause, Feedback};
use crate::proof::rules::{Flag, FlagKind};
use crate::remote::outside_gate::{GateOutcome, GateVerdict};
use crate::run::planning::budget::Refusal;
use crate::run::planning::steps::{Step, StepAction};
use crate::run::status::journal::Next;
use crate::run::steps::implement::{AgentFault, AgentTurn, FaultKind};
use crate::run::steps::review::ReviewTurn;

pub(super) fn begin_step(facts: &RunFacts, state: &mut RunState) -> Action {
    let Some(step) = facts.steps.get(state.place) else { return after_last_step(facts, state) };
    let is_judge = |place: usize| facts.steps.get(place).is_some_and(|step| matches!(step.action, StepAction::Judge));
    // Tests alone need only the last agent, and the judge that follows it.
    if facts.writes_tests && !is_judge(state.place) && !is_judge(state.place + 1) {
        return step_passed(facts, state);
    }
    match &step.action {
        StepAction::Work(_) => begin_work(facts, state),
        StepAction::Check(id) => {
            state.phase = Phase::Checking;
            Action::RunCheck(id.clone())
        }
        StepAction::Judge => {
            state.phase = Phase::Judging;
            Action::Judge
        }
        StepAction::Review(_) if facts.may_call_agent => {
            state.phase = Phase::Reviewing;
            Action::Review { place: state.place }
        }
        StepAction::Review(_) => {
            flag(state, FlagKind::ReviewUnsure, "the reviewer has not seen it since it was checked again");
            step_passed(facts, state)
        }
        StepAction::Gate(gate) => {
            state.phase = Phase::AskingGate { id: gate.id.clone(), required: gate.required };
            Action::AskGate(gate.clone())
        }
    }
}

fn step_passed(facts: &RunFacts, state: &mut RunState) -> Action {
    state.place += 1;
    begin_step(facts, state)
}

fn begin_work(facts: &RunFacts, state: &mut RunState) -> Action {
    state.next = Next::Implement;
    state.worker = Some(state.place);
    state.green_commit = None;
    // What a reviewer made of the last attempt says nothing of the next.
    state.record.candidate.flags.retain(|flag| flag.kind != FlagKind::ReviewUnsure);
    if !facts.may_call_agent {
        let why = state.feedback.as_ref().map_or("it has no work to check", |feedback| &feedback.summary);
        return stop(state, Error::failed(Code::NeedsAgent, why.to_owned()));
    }
    state.phase = Phase::AskingBudget;
    Action::AskBudget
}

pub(super) fn budget_answered(facts: &RunFacts, state: &mut RunState, refusal: Option<Refusal>) -> Action {
    let (mut error, may_hand_over) = match refusal {
        // Work that has been green is not worth another agent.
        Some(Refusal::OnlyIterations(error)) => (error, state.last_green.is_none()),
        Some(Refusal::Final(error)) => (error, false),
        None => {
            state.phase = Phase::Preflight;
            return Action::Preflight;
        }
    };
    if let Some(feedback) = &state.feedback {
        error.message += &format!("; {}", feedback.summary);
    }
    if may_hand_over { escalation::hand_over_or_stop(facts, state, error) } else { stop(state, error) }
}

pub(super) fn begin_iteration(state: &mut RunState) -> Action {
    state.phase = Phase::Implementing;
    Action::Implement { place: state.place }
}

pub(super) fn implemented(
    facts: &RunFacts,
    state: &mut RunState,
    turn: AgentTurn,
    work: Result<WorkTaken>,
    out_of_funds: Option<Error>,
) -> Action {
    // However the agent ended, its notes and its work are kept.
    state.notes = turn.notes;
    state.is_out_of_funds = out_of_funds.is_some();
    state.lessons = turn.lessons;
    state.links = turn.links;
    state.record.candidate.last_words = turn.last_words;
    record_loops(facts, state, &turn.loops, state.record.iterations + 1);
    let work = match work {
        Ok(work) => work,
        // If its session was cut short too, that is the cause.
        Err(error) => return stop(state, turn.ending.err().unwrap_or(error)),
    };
    let is_idle = work.moved_to.is_none() && work.records_touched.is_empty();
    state.take(work);
    let fault = match turn.ending {
        Ok(fault) => fault,
        Err(error) if turn.is_out_of_service => return escalation::hand_over_or_stop(facts, state, error),
        Err(error) => return stop(state, error),
    };
    state.agent_idle = is_idle;
    match &fault {
        Some(AgentFault { kind: FaultKind::DidNotStart, message }) if is_idle => {
            let hint =
                "a run sees committed files, programs on PATH, and files that `--agent-command` names by absolute path";
            return stop(state, Error::failed(Code::NoAgent, format!("the agent did not start: {message}")).hint(hint));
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
        return stop(state, error);
    }
    if let Some(AgentFault { kind: FaultKind::SpentItsBudget, message }) = fault {
        return stop(state, out_of_funds.unwrap_or_else(|| Error::new(Exit::Budget, Code::Budget, message)));
    }
    if last_green::changed_nothing(state)
        && let Some(action) = last_green::go_back(state)
    {
        return action;
    }
    state.place += 1;
    save(state)
}

pub(super) fn checked(facts: &RunFacts, state: &mut RunState, receipts: Vec<Receipt>) -> Action {
    state.receipts = receipts;
    match judge::red_checks(&state.receipts) {
        Some(feedback) => send_back(facts, state, feedback),
        None => step_passed(facts, state),
    }
}

pub(super) fn judged(facts: &RunFacts, state: &mut RunState, judgement: Judgement) -> Action {
    state.receipts = judgement.receipts;
    state.escalated = false;
    state.green_commit = None;
    let mut green = match judgement.verdict {
        Verdict::Green(green) => green,
        Verdict::TestsAreRed(found) => {
            take_findings(state, found);
            return await_approval(state);
        }
        Verdict::Red(feedback) => return send_back(facts, state, feedback),
        Verdict::Unfinished(error) => return stop(state, error),
    };
    state.green_commit = Some(state.record.candidate.commit.clone());
    state.last_green = None;
    let gaps = green.gaps.take();
    take_findings(state, green);
    gaps.and_then(|gaps| gaps::send_back(facts, state, gaps)).unwrap_or_else(|| step_passed(facts, state))
}

fn take_findings(state: &mut RunState, green: Green) {
    state.record.candidate.proof = green.proof;
    state.record.candidate.flags = green.flags;
    state.record.candidate.witnesses = green.witnesses;
    state.record.candidate.checked_afresh = green.checked_afresh;
    state.record.candidate.measures = green.measures;
    state.record.receipts_without = green.receipts_without;
}

pub(super) fn went_back(facts: &RunFacts, state: &mut RunState, tip: Tip) -> Action {
    state.move_to(tip);
    let last_work = facts.steps.iter().rposition(Step::is_work);
    state.worker = last_work;
    state.next = Next::Judge;
    // The judge follows the last work.
    state.place = last_work.map_or(0, |place| place + 1);
    if let Some(receipts) = state.last_green_receipts.take() {
        state.receipts = receipts;
        state.green_commit = Some(state.record.candidate.commit.clone());
        state.place += 1;
    }
    save(state)
}

/// A reviewer can send work back or flag it, and can never make it green.
pub(super) fn reviewed(facts: &RunFacts, state: &mut RunState, turn: ReviewTurn) -> Action {
    record_loops(facts, state, &turn.loops, state.record.iterations);
    let answer = match turn.answer {
        Ok(answer) => answer,
        Err(error) => return stop(state, error),
    };
    state.record.review = answer.opinion().cloned();
    let route = answer.route(facts.thresholds);
    if route == Route::Escalate {
        state.escalated = true;
    }
    match (route, answer.opinion()) {
        (Route::Approve, _) => {}
        (Route::Reject, Some(opinion)) => {
            let feedback = Feedback::new(Cause::Review, "the reviewer sent it back", vec![opinion.objections()]);
            return send_back(facts, state, feedback);
        }
        _ => flag(state, FlagKind::ReviewUnsure, answer.describe()),
    }
    step_passed(facts, state)
}

/// A required gate must pass. Any other is heard, and raises a flag if it does not.
pub(super) fn gate_answered(
    facts: &RunFacts,
    state: &mut RunState,
    id: &str,
    required: bool,
    answer: Result<GateVerdict>,
) -> Action {
    state.record.gates.retain(|earlier| earlier.binding.gate != id);
    if let Ok(verdict) = &answer {
        state.record.gates.push(verdict.clone());
    }
    let summary = format!("the gate {id} refused it");
    match answer {
        Ok(GateVerdict { verdict: GateOutcome::Pass, .. }) => {}
        Ok(verdict) if required => {
            return send_back(facts, state, Feedback::new(Cause::Gate, summary, vec![verdict.message]));
        }
        Ok(verdict) => flag(state, FlagKind::Gate, format!("{summary}: {}", text::one_line(&verdict.message))),
        Err(error) if error.code == Code::GateUnverified && !required => flag(state, FlagKind::Gate, error.message),
        Err(error) => return stop(state, error),
    }
    step_passed(facts, state)
}

fn flag(state: &mut RunState, kind: FlagKind, message: impl Into<String>) {
    state.record.candidate.flags.push(Flag::new(kind, message));
}

pub(super) fn save(state: &mut RunState) -> Action {
    state.phase = Phase::Saving { then_stop: None };
    Action::Save
}
