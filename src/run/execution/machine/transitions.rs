//! The machine's one entry: hands each result to the decision that waits for it.

use super::ending::stop;
use super::facts::RunFacts;
use super::protocol::{Action, Ending, StepResult};
use super::state::{Phase, RunState};
use super::{catching_up, ending, escalation, stepping};
use crate::base::code::Code;
use crate::base::error::Error;

/// The first action, for a state that was just read from its journal.
pub const FIRST_ACTION: Action = Action::ReadBranch;

pub fn next(facts: &RunFacts, mut state: RunState, result: StepResult) -> (RunState, Action) {
    let action = transition(facts, &mut state, result);
    (state, action)
}

fn transition(facts: &RunFacts, state: &mut RunState, result: StepResult) -> Action {
    let phase = std::mem::replace(&mut state.phase, Phase::Finished);
    match (phase, result) {
        (Phase::Finished, _) => Action::Finish(Ending::Stopped(out_of_turn())),
        (Phase::Settling(ended), StepResult::Done) => Action::Finish(ending::ending(facts, state, ended)),
        (Phase::Settling(_), StepResult::Failed(error)) => Action::Finish(Ending::Stopped(error)),
        (Phase::Settling(_), _) => Action::Finish(Ending::Stopped(out_of_turn())),
        (_, StepResult::Failed(error)) => stop(state, error),

        (Phase::ReadingBranch, StepResult::BranchAt(tip)) => catching_up::branch_read(state, tip),
        (Phase::TakingLeftWork, StepResult::LeftWork(work)) => catching_up::left_work_taken(state, work),
        (Phase::TakingHandEdits, StepResult::HandEdits(edited)) => catching_up::hand_edits_taken(state, edited),
        (Phase::NotingHandEdits, StepResult::Done) => catching_up::restack(state),
        (Phase::Restacking, StepResult::Restacked(restacked)) => catching_up::restacked(facts, state, restacked),
        (Phase::MovingToNewBase { conflicts }, StepResult::BranchAt(tip)) => {
            catching_up::moved_to_new_base(facts, state, tip, conflicts)
        }

        (Phase::Saving { then_stop: Some(error) }, StepResult::Done) => {
            escalation::hand_over_or_stop(facts, state, error)
        }
        (Phase::Saving { then_stop: None }, StepResult::Done) => stepping::begin_step(facts, state),
        (Phase::AskingBudget, StepResult::Budget(refusal)) => stepping::budget_answered(facts, state, refusal),
        (Phase::Preflight, StepResult::Done) => stepping::begin_iteration(state),
        (Phase::Implementing, StepResult::Implemented { turn, work, out_of_funds }) => {
            stepping::implemented(facts, state, turn, work, out_of_funds)
        }
        (Phase::Checking, StepResult::Checked(receipts)) => stepping::checked(facts, state, receipts),
        (Phase::Judging, StepResult::Judged(judgement)) => stepping::judged(facts, state, judgement),
        (Phase::GoingBackToGreen, StepResult::BranchAt(tip)) => stepping::went_back(facts, state, tip),
        (Phase::Reviewing, StepResult::Reviewed(turn)) => stepping::reviewed(facts, state, turn),
        (Phase::AskingGate { id, required }, StepResult::GateAnswered(answer)) => {
            stepping::gate_answered(facts, state, &id, required, answer)
        }
        _ => stop(state, out_of_turn()),
    }
}

/// A result that answers no action under way is a fault in the executor.
fn out_of_turn() -> Error {
    Error::failed(Code::Internal, "a step of the run answered out of turn").hint("run the command again")
}
