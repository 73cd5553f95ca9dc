//! Going back to green work, when the round on its gaps ends in anything but green.

use super::protocol::Action;
use super::state::{Phase, RunState};
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::run::status::journal::LastGreen;

/// Whether an error ends the round, and not the run.
pub(super) fn ends_the_round(error: &Error) -> bool {
    let is_spent = error.exit == Exit::Budget && error.code != Code::Limited;
    is_spent
        || error.exit == Exit::Halted
        || matches!(error.code, Code::Failed | Code::AgentFailed | Code::NeedsAgent | Code::NoAgent)
}

/// Whether the agent has left the green work as it was, so that there is nothing new to judge.
pub(super) fn changed_nothing(state: &RunState) -> bool {
    let is_the_same = |green: &LastGreen| green.commit == state.record.candidate.commit && green.links == state.links;
    state.records_touched.is_empty() && state.last_green.as_ref().is_some_and(is_the_same)
}

/// `None` unless a round is under way.
pub(super) fn go_back(state: &mut RunState) -> Option<Action> {
    let green = state.last_green.take()?;
    // What an agent said of work that is undone would mislead. Why it changed nothing is worth reading.
    if green.commit != state.record.candidate.commit {
        state.record.candidate.last_words = green.last_words;
    }
    state.links = green.links;
    state.records_touched.clear();
    state.agent_fault = None;
    state.feedback = None;
    state.phase = Phase::GoingBackToGreen;
    Some(Action::GoBackTo(green.commit))
}
