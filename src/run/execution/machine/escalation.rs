//! Handing the work to the next agent or model, when one is stuck, out of iterations or at its usage limit.

use super::ending::stop;
use super::facts::RunFacts;
use super::protocol::Action;
use super::state::{Phase, RunState};
use crate::base::error::Error;
use crate::breaker::Detector;
use crate::run::status::journal::Next;
use crate::store::record::Handover;

/// Whether there is a next agent, and the budget and host policy leave it something to spend.
pub fn has_successor(facts: &RunFacts, state: &RunState) -> bool {
    let has_budget = !state.is_out_of_funds && state.record.iterations < facts.most_iterations;
    has_budget && facts.builders.len() > state.escalation.builder + 1
}

/// The next agent gets the files, the notes and the failures as they are, and what is left of the budget.
pub(super) fn hand_over_or_stop(facts: &RunFacts, state: &mut RunState, cause: Error) -> Action {
    if !has_successor(facts, state) {
        return stop(state, cause);
    }
    let done = state.record.iterations;
    let escalation = &mut state.escalation;
    let handover = Handover {
        after_iterations: done,
        from: facts.builders[escalation.builder].clone(),
        to: facts.builders[escalation.builder + 1].clone(),
        reason: cause.message,
    };
    escalation.builder += 1;
    escalation.earlier_loops = state.loops.len();
    if done >= facts.iterations.saturating_add(escalation.extra_iterations) {
        let most = done.saturating_add(facts.iterations).min(facts.most_iterations);
        escalation.extra_iterations = most.saturating_sub(facts.iterations);
    }
    // What was counted against one agent is not held against the next.
    state.rounds = Detector::default();
    state.reworks.clear();
    state.next = Next::Implement;
    state.record.handovers.push(handover.clone());
    state.phase = Phase::Saving { then_stop: None };
    Action::HandOver(handover)
}
