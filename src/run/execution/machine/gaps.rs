//! A round in which an agent closes the gaps of green work.

use super::facts::RunFacts;
use super::protocol::Action;
use super::rework::rework_place;
use super::state::{Phase, RunState};
use crate::proof::judge::Feedback;
use crate::run::status::journal::{LastGreen, Next};

/// The key under which rounds are counted among the reworks. No step's id has a space at its end.
const ROUNDS: &str = "gaps ";

/// Starts a round, unless there have been enough. Work that was only checked again gets none.
pub(super) fn send_back(facts: &RunFacts, state: &mut RunState, gaps: Feedback) -> Option<Action> {
    let done = state.reworks.get(ROUNDS).copied().unwrap_or(0);
    if done >= facts.gap_rounds || !facts.may_call_agent || state.record.iterations == 0 {
        return None;
    }
    state.reworks.insert(ROUNDS.to_owned(), done + 1);
    let candidate = &state.record.candidate;
    state.last_green = Some(LastGreen {
        commit: candidate.commit.clone(),
        links: state.links.clone(),
        last_words: candidate.last_words.clone(),
    });
    state.last_green_receipts = Some(state.receipts.clone());
    state.place = rework_place(facts, &facts.steps[state.place], state.place);
    state.worker = Some(state.place);
    state.next = Next::Implement;
    state.agent_fault = None;
    let summary = format!("green, but {}", gaps.summary);
    state.feedback = Some(gaps);
    state.phase = Phase::Saving { then_stop: None };
    Some(Action::SendBack { summary, loop_reason: None })
}
