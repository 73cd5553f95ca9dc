//! The decisions before the first step: the candidate takes in what happened since the last run.

use super::ending::stop;
use super::facts::RunFacts;
use super::protocol::{Action, HandEdited, Tip, WorkTaken};
use super::state::{Phase, RunState};
use super::stepping::save;
use crate::base::code::Code;
use crate::base::error::Error;
use crate::base::paths::RepoPath;
use crate::proof::judge::{self, Measures};
use crate::run::planning::steps::Step;
use crate::run::status::journal::Next;
use crate::run::steps::catch_up::Restacked;

/// The branch may have moved since the last run, so what was found then no longer counts.
pub(super) fn branch_read(state: &mut RunState, tip: Tip) -> Action {
    state.move_to(tip);
    state.record.candidate.proof = None;
    state.record.candidate.flags.clear();
    state.record.candidate.measures = Measures::default();
    state.record.candidate.checked_afresh = false;
    state.phase = Phase::TakingLeftWork;
    Action::TakeLeftWork
}

pub(super) fn left_work_taken(state: &mut RunState, work: Option<WorkTaken>) -> Action {
    if let Some(work) = work {
        state.take(work);
    }
    state.phase = Phase::TakingHandEdits;
    Action::TakeHandEdits
}

pub(super) fn hand_edits_taken(state: &mut RunState, edited: Option<HandEdited>) -> Action {
    let Some(HandEdited { moved_to, edits, editor }) = edited else { return restack(state) };
    state.move_to(moved_to);
    state.last_green = None;
    let editors = &mut state.record.candidate.edited_by;
    if !editors.contains(&editor) {
        editors.push(editor.clone());
    }
    state.phase = Phase::NotingHandEdits;
    Action::NoteHandEdits { edits, editor }
}

pub(super) fn restack(state: &mut RunState) -> Action {
    state.phase = Phase::Restacking;
    Action::Restack
}

pub(super) fn restacked(facts: &RunFacts, state: &mut RunState, restacked: Option<Restacked>) -> Action {
    let Some(Restacked { commit, conflicts }) = restacked else { return begin_steps(facts, state) };
    if !facts.may_call_agent
        && let Some(path) = conflicts.first()
    {
        return stop(state, Error::failed(Code::NeedsAgent, format!("it conflicts with its new base in {path}")));
    }
    state.phase = Phase::MovingToNewBase { conflicts };
    Action::MoveBranch(commit)
}

pub(super) fn moved_to_new_base(facts: &RunFacts, state: &mut RunState, tip: Tip, conflicts: Vec<RepoPath>) -> Action {
    state.move_to(tip);
    state.record.candidate.base = facts.base.clone();
    state.last_green = None;
    if let Some(feedback) = judge::conflict_markers(&conflicts) {
        state.feedback = Some(feedback);
        state.conflicts = conflicts;
        state.next = Next::Implement;
    }
    begin_steps(facts, state)
}

/// Finds the step to go on from, now that the candidate is up to date.
fn begin_steps(facts: &RunFacts, state: &mut RunState) -> Action {
    state.record.candidate.stacked_on = facts.stacked_on.clone();
    let worker = state.worker.filter(|&place| facts.steps.get(place).is_some_and(Step::is_work));
    let last_work = facts.steps.iter().rposition(Step::is_work);
    state.place = match state.next {
        Next::Implement => worker.unwrap_or(0),
        Next::Judge => worker.or(last_work).map_or(0, |done| done + 1),
    };
    save(state)
}
