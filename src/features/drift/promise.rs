//! The archived specs, with the files that each was accepted on and what has retired it.

use std::collections::HashMap;

use crate::base::finding::Finding;
use crate::host::git::Change;
use crate::spec::SpecId;
use crate::store::queue;
use crate::store::queue::{Entry, Queue};
use crate::store::record::Acceptance;

pub struct Promise<'q> {
    pub entry: &'q Entry,
    pub accepted_at: Option<String>,
    /// `None` where no record lists them.
    pub changes: Option<Vec<Change>>,
    /// Only an accepted spec retires another.
    pub superseded_by: Vec<&'q SpecId>,
}

/// The latest accepted first, and what could not be read.
pub fn all<'q>(queue: &'q Queue) -> (Vec<Promise<'q>>, Vec<Finding>) {
    let mut successors: HashMap<String, Vec<&SpecId>> = HashMap::new();
    for spec in queue.archived().iter().map(|entry| &entry.spec) {
        for (id, _) in spec.supersedes.iter().filter_map(|name| queue.state_of(name)).filter(|(id, _)| *id != spec.id) {
            successors.entry(id.folded()).or_default().push(&spec.id);
        }
    }
    let read = |entry: &'q Entry| {
        let spec = &entry.spec;
        let record = Acceptance::read(&queue.project, &spec.id);
        let fault = record.as_ref().err().or(spec.first_error()).cloned();
        let (accepted_at, changes) =
            record.ok().flatten().map(|record| (record.archived_at, record.tree.and(Some(record.changes)))).unzip();
        let superseded_by = successors.get(&spec.id.folded()).cloned().unwrap_or_default();
        (Promise { entry, accepted_at, changes: changes.flatten(), superseded_by }, fault)
    };
    let (mut promises, faults): (Vec<Promise<'_>>, Vec<_>) = queue::map_all(queue.archived(), read).into_iter().unzip();
    promises.sort_by(|left, right| right.accepted_at.cmp(&left.accepted_at));
    (promises, faults.into_iter().flatten().collect())
}
