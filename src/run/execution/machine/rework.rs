//! Sending work back to an agent, and knowing when that is of no more use.

use super::ending::stop;
use super::facts::RunFacts;
use super::protocol::Action;
use super::state::{Phase, RunState};
use super::{escalation, last_green};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::breaker::{self, Knowledge, Limits, Loop, Mode, Rule};
use crate::proof::judge::{Cause, Feedback};
use crate::run::planning::steps::{Step, StepAction};
use crate::run::status::journal::Next;
use crate::store::record::LoopRecord;

/// How often a reviewer may send one run's work back, unless its step says.
const MAX_REJECTIONS: u32 = 2;

/// Sends the work back to an agent from the step under way, unless that has been done too often or to no effect.
pub(super) fn send_back(facts: &RunFacts, state: &mut RunState, feedback: Feedback) -> Action {
    if let Some(action) = last_green::go_back(state) {
        return action;
    }
    let step = &facts.steps[state.place];
    let too_often = match count_rework(state, step, &feedback) {
        Err(error) if !escalation::has_successor(facts, state) => return stop(state, error),
        counted => counted.err(),
    };
    state.place = rework_place(facts, step, state.place);
    state.worker = Some(state.place);
    state.next = Next::Implement;

    let summary = feedback.summary.clone();
    let found = observe_failed_round(state, &summary);
    let mut loop_reason = None;
    if let Some(found) = &found
        && found.rule == Rule::SameTree
    {
        record_loops(facts, state, std::slice::from_ref(found), state.record.iterations);
        loop_reason = Some(went_back(&summary));
    }

    let agent_fault = state.agent_fault.take();
    if agent_fault.is_none() && state.record.iterations > 0 {
        state.record.false_claims += 1;
    }
    let repeated = found.map(|found| found.rule);
    let then_stop = too_often.or_else(|| reason_to_give_up(facts, state, repeated, agent_fault.as_ref(), &summary));
    state.feedback = Some(Feedback { agent_fault, ..feedback });
    state.phase = Phase::Saving { then_stop };
    Action::SendBack { summary, loop_reason }
}

/// A check with no bound of its own has the budget's.
fn count_rework(state: &mut RunState, step: &Step, feedback: &Feedback) -> Result<()> {
    let most = match (&step.rework, &step.action) {
        (Some(rework), _) => Some(rework.max_reworks),
        (None, StepAction::Review(_)) => Some(MAX_REJECTIONS),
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
    Err(Error::failed(Code::Failed, why.trim_end_matches(['.', ' '])))
}

/// The step that this one names, else the nearest agent before it, else the first.
pub(super) fn rework_place(facts: &RunFacts, step: &Step, place: usize) -> usize {
    let named =
        step.rework.as_ref().and_then(|rework| facts.steps.iter().position(|other| other.id == rework.reject_to));
    let nearest = facts.steps[..place].iter().rposition(Step::is_work);
    let first = facts.steps.iter().position(Step::is_work);
    named.or(nearest).or(first).unwrap_or(0)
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

/// `repeated` is the rule by which this failure repeats an earlier one, if it does.
fn reason_to_give_up(
    facts: &RunFacts,
    state: &RunState,
    repeated: Option<Rule>,
    agent_fault: Option<&String>,
    summary: &str,
) -> Option<Error> {
    let halted = |why: String| Some(Error::new(Exit::Halted, Code::Halted, why));
    if let Some(second) = state.loops.get(state.escalation.earlier_loops + 1) {
        return halted(format!("a second loop: {second}"));
    }
    if repeated? == Rule::SameTree {
        return if facts.breaker_mode == Mode::Halt { halted(went_back(summary)) } else { None };
    }
    match agent_fault {
        Some(fault) if !state.loops.contains(fault) => {
            let why = format!("the agent failed twice and changed nothing: {fault}");
            Some(Error::failed(Code::AgentFailed, why))
        }
        _ => halted(format!("the same failure twice on an unchanged tree: {summary}")),
    }
}

fn went_back(summary: &str) -> String {
    format!("it went back to files that had failed before: {summary}")
}

/// The record is tracked, so it gets each loop's summary, which quotes no argument.
pub(super) fn record_loops(facts: &RunFacts, state: &mut RunState, found: &[Loop], iteration: u32) {
    for found in found {
        state.record.loops.push(LoopRecord {
            iteration,
            rule: found.rule,
            reason: found.summary(),
            halt: facts.breaker_mode == Mode::Halt,
            would_halt: true,
        });
    }
}
