//! How a run ends, and what becomes of its work.

use super::facts::{AfterGreen, RunFacts};
use super::last_green;
use super::protocol::{Action, Ending, GreenOutcome};
use super::state::{Phase, RunState};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::proof::judge::why_unproven;
use crate::run::status::report::review_hint;
use crate::spec::Risk;
use crate::store::record::{RunOutcome, TestsStage};

/// This is the only way to a green outcome, and it asks the judge's word whatever the steps were.
pub(super) fn after_last_step(facts: &RunFacts, state: &mut RunState) -> Action {
    let candidate = &state.record.candidate;
    if state.green_commit.as_ref() != Some(&candidate.commit) {
        let error = Error::usage(Code::BadRecord, "the stored plan of this run does not judge its last work");
        return stop(state, error.hint("run `loop-factory runs clean`"));
    }
    let (outcome, reason) = match candidate.proof {
        _ if state.escalated => (RunOutcome::NeedsHuman, "its checks are green, but the reviewer could not judge it"),
        Some(proof) => (RunOutcome::Proven, proof.in_words()),
        None => {
            let is_empty = candidate.commit == candidate.base;
            (RunOutcome::Unproven, why_unproven(facts.is_manual, is_empty, &candidate.witnesses, &candidate.measures))
        }
    };
    settle(state, Ok(GreenOutcome { outcome, reason }))
}

pub(super) fn stop(state: &mut RunState, error: Error) -> Action {
    if last_green::ends_the_round(&error)
        && let Some(action) = last_green::go_back(state)
    {
        return action;
    }
    settle(state, Err(error))
}

/// Ends a run whose tests are red, as they should be.
pub(super) fn await_approval(state: &mut RunState) -> Action {
    state.record.candidate.tests_first = Some(TestsStage::Waiting);
    state.feedback = None;
    stop(state, Error::refused(Code::NeedsHuman, "its tests are red, and wait for a person to approve them"))
}

fn settle(state: &mut RunState, ended: Result<GreenOutcome>) -> Action {
    state.phase = Phase::Settling(ended.clone());
    Action::Settle(ended)
}

pub(super) fn ending(facts: &RunFacts, state: &RunState, ended: Result<GreenOutcome>) -> Ending {
    let GreenOutcome { outcome, reason } = match ended {
        Ok(green) => green,
        Err(error) => return Ending::Stopped(error),
    };
    if outcome == RunOutcome::NeedsHuman {
        return Ending::Stopped(Error::refused(Code::NeedsHuman, reason).hint(review_hint(&facts.id)));
    }
    let candidate = &state.record.candidate;
    match facts.after_green {
        AfterGreen::LeaveInReview => Ending::InReview,
        AfterGreen::Publish if candidate.commit == candidate.base => Ending::NothingToPublish,
        AfterGreen::Publish => Ending::Publish,
        AfterGreen::Accept if !candidate.flags.is_empty() => Ending::LeftForPerson("it is flagged".into()),
        AfterGreen::Accept if outcome != RunOutcome::Proven => Ending::LeftForPerson("it is unproven".into()),
        AfterGreen::Accept if facts.risk != Risk::Low => Ending::LeftForPerson(format!("its risk is {}", facts.risk)),
        AfterGreen::Accept => Ending::Accept,
    }
}
