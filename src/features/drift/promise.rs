//! The archived specs, with the files that each was accepted on and what has retired it.

use std::collections::HashMap;

use crate::base::finding::Finding;
use crate::spec::SpecId;
use crate::store::queue;
use crate::store::queue::{Entry, Queue};
use crate::store::record::{Acceptance, AcceptedChange};

pub struct Promise<'q> {
    pub entry: &'q Entry,
    pub accepted_at: Option<String>,
    /// The files that it was accepted on. `None` where no record lists them.
    pub changes: Option<Vec<AcceptedChange>>,
    /// The specs that have retired it. Only an accepted spec retires another.
    pub superseded_by: Vec<&'q SpecId>,
}

/// The archived specs that supersede each spec, by its folded id.
type Successors<'q> = HashMap<String, Vec<&'q SpecId>>;

/// Every archived spec, the latest accepted first, and what could not be read.
pub fn all<'q>(queue: &'q Queue) -> (Vec<Promise<'q>>, Vec<Finding>) {
    let successors = successors(queue);
    let read = queue::map_all(queue.archived(), |entry: &'q Entry| read(queue, entry, &successors));
    let (mut promises, faults): (Vec<Promise<'_>>, Vec<_>) = read.into_iter().unzip();
    promises.sort_by(|left, right| right.accepted_at.cmp(&left.accepted_at));
    (promises, faults.into_iter().flatten().chain(queue.unreadable().cloned()).collect())
}

fn successors(queue: &Queue) -> Successors<'_> {
    let mut successors = Successors::new();
    for spec in queue.archived().iter().map(|entry| &entry.spec) {
        for name in &spec.supersedes {
            if let Some((id, _)) = queue.state_of(name)
                && id != spec.id
            {
                successors.entry(id.folded()).or_default().push(&spec.id);
            }
        }
    }
    successors
}

/// Reads one spec's promise, with the first fault of its record or else of the spec.
fn read<'q>(queue: &Queue, entry: &'q Entry, successors: &Successors<'q>) -> (Promise<'q>, Option<Finding>) {
    let spec = &entry.spec;
    let superseded_by = successors.get(&spec.id.folded()).cloned().unwrap_or_default();
    let mut promise = Promise { entry, accepted_at: None, changes: None, superseded_by };
    match Acceptance::read(&queue.project, &spec.id) {
        Ok(Some(record)) => {
            promise.accepted_at = Some(record.archived_at);
            if record.tree.is_some() {
                promise.changes = Some(record.changes);
            }
        }
        Ok(None) => {}
        Err(fault) => return (promise, Some(fault)),
    }
    (promise, spec.first_error().cloned())
}
