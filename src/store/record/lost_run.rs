//! A run that this checkout made, and that git has since taken out of the spec's trace.

use super::{Acceptance, Event, LocalCopy, Signal, Trace, erased};
use crate::base::finding::Finding;
use crate::base::ids::{BranchName, RunId};
use crate::config::project::Project;
use crate::spec::{Spec, SpecId};
use crate::store::state::State;

pub struct LostRun {
    pub run_id: RunId,
    /// Whether the spec was rejected or amended once the run had begun.
    pub was_sent_back: bool,
    /// The rejections since the spec's dispatch that the trace lacks, oldest first.
    pub rejections: Vec<Event>,
}

impl LostRun {
    /// The spec's latest run, if no trace has it, it was for this intent, and nobody withdrew or reverted it.
    pub fn of(project: &Project, spec: &Spec, trace: &Trace) -> Result<Option<Self>, Finding> {
        let Some(copy) = LocalCopy::of(project, &spec.id) else { return Ok(None) };
        let saved = copy.saved()?;
        let Some(run_id) = saved.iter().rev().find_map(|event| event.run_id.as_ref()) else { return Ok(None) };
        let is_of_the_run = |event: &Event| event.run_id.as_ref() == Some(run_id);
        if trace.events.iter().any(is_of_the_run) {
            return Ok(None);
        }
        let (before, since) = saved.split_at(saved.iter().position(is_of_the_run).unwrap_or_default());
        let has = |signal: Signal| since.iter().any(|event| event.is_executed(&signal));
        if has(Signal::Withdraw) || (has(Signal::Archive) && was_reverted(project, &spec.id)) {
            return Ok(None);
        }
        let Some((start, later)) = since.split_first() else { return Ok(None) };
        let mut story = erased::ancestry(&saved[..=before.len()], start);
        if let Some(place) = story.iter().rposition(|event| event.leads_to(State::Inbox)) {
            story.drain(..=place);
        }
        let sent_back: Vec<&Event> = later
            .iter()
            .filter(|event| event.is_executed(&Signal::Reject) || event.is_executed(&Signal::Amend))
            .collect();
        story.extend(&sent_back);
        let intent = story.iter().rev().find_map(|event| event.intent.as_ref());
        if !intent.is_some_and(|intent| spec.has_intent(intent))
            || erased::branch_with(project, &trace.path, start).is_some()
        {
            return Ok(None);
        }
        story.retain(|event| event.is_executed(&Signal::Reject) && !trace.has(event));
        Ok(Some(Self {
            run_id: run_id.clone(),
            was_sent_back: !sent_back.is_empty(),
            rejections: story.into_iter().map(erased::without_move).collect(),
        }))
    }
}

/// Whether a commit undid the spec's acceptance. Where git cannot say, one did.
fn was_reverted(project: &Project, id: &SpecId) -> bool {
    let Ok(repository) = project.repository() else { return true };
    let record = repository.prefix_of(&project.root).join(&Acceptance::path(id));
    !matches!(repository.deletion_of(&record), Ok(None))
}

/// Where a spec was when this checkout last saved its trace.
pub struct LastSeen {
    pub state: State,
    /// A branch that has that trace committed.
    pub branch: Option<BranchName>,
}

impl LastSeen {
    /// `None` if this checkout has no record of a move.
    pub fn of(project: &Project, id: &SpecId) -> Option<Self> {
        let saved = LocalCopy::of(project, id)?.saved().ok()?;
        let last_move = saved.iter().rfind(|event| event.to.is_some())?;
        let state = State::named(last_move.to.as_deref()?)?;
        Some(Self { state, branch: erased::branch_with(project, &Trace::path(id), last_move) })
    }
}
