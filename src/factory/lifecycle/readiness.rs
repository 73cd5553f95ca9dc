//! What keeps a spec from being dispatched, as a listing shows it.

use super::guards::judge_readiness;
use super::{Act, DEFINITION, lost_dependency};
use crate::base::finding::Finding;
use crate::base::text;
use crate::engine::Failure;
use crate::store::queue;
use crate::store::queue::{Entry, Queue};

/// Why a spec cannot be dispatched. Empty for one that is ready, or past the inbox and sound.
pub fn blockers(entry: &Entry, queue: &Queue) -> Vec<Failure> {
    blockers_if(entry, queue, false)
}

/// The same as [`blockers`], but with `stacks` a dependency in review is enough.
pub fn blockers_if(entry: &Entry, queue: &Queue, stacks: bool) -> Vec<Failure> {
    if let Err(dropped) = entry.require_not_dropped() {
        let reason = queue.reason_for_dropping(entry).unwrap_or_else(|| "no reason is on record".to_owned());
        return vec![Failure { message: format!("it was dropped: {}", text::one_line(&reason)), ..dropped.into() }];
    }
    if let Some(finding) = entry.spec.first_error().or_else(|| entry.spec.obstacle_to_work()) {
        return vec![failure_of(finding)];
    }
    if let Some(twin) = queue.twin(entry) {
        return vec![failure_of(&queue::duplicate(entry, &twin))];
    }
    if let Some(publication) = queue.publication(&entry.spec.id) {
        return vec![publication.obstacle().into()];
    }
    if entry.state.is_under_way() {
        return lost_dependency(&entry.spec, queue, stacks).into_iter().collect();
    }
    let Some(dispatch) = DEFINITION.transition(entry.state.name(), Act::Dispatch.signal().as_str()) else {
        return Vec::new();
    };
    dispatch.guards.iter().filter_map(|guard| judge_readiness(guard, &entry.spec, queue, stacks)?.err()).collect()
}

fn failure_of(finding: &Finding) -> Failure {
    Failure { guard: finding.code.clone(), message: text::one_line(&finding.located()), hint: finding.hint.clone() }
}
