//! The specs that a request is about, and the order in which they may start.

use std::collections::{HashSet, VecDeque};

use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::factory::Factory;
use crate::run::planning::request::{RunRequest, Selection};
use crate::run::planning::stack;
use crate::store::queue::{Entry, Queue, State};

/// A spec that waits for its turn.
pub struct Waiting {
    pub entry: Entry,
    /// It was asked for by name, so passing it over is a refusal.
    pub named: bool,
    /// The paths of the open specs that it depends on.
    pub after: Vec<ProjectPath>,
}

/// The specs that a request is about, in dispatch order.
pub fn select(factory: &Factory, queue: &Queue, request: &RunRequest) -> Result<VecDeque<Waiting>> {
    let mut named = Vec::new();
    if let Selection::Named(names) = &request.selection {
        for name in names {
            named.push(queue.resolve(name, &factory.cwd)?);
        }
    }
    let named_closed = named.iter().filter(|entry| entry.state == State::Archive || entry.is_dropped());
    let mut chosen: HashSet<&str> = HashSet::new();
    let mut selected = VecDeque::new();
    for entry in queue.in_dispatch_order().chain(named_closed) {
        let after: Vec<ProjectPath> =
            stack::open_dependencies(&entry.spec, queue).map(|lower| lower.path.clone()).collect();
        let is_named = named.iter().any(|other| other.path == entry.path);
        let is_stacked_on_chosen =
            request.rebase && entry.state.is_under_way() && after.iter().any(|path| chosen.contains(path.as_str()));
        if (named.is_empty() || is_named || is_stacked_on_chosen) && chosen.insert(&entry.path) {
            selected.push_back(Waiting { entry: entry.clone(), named: is_named, after });
        }
    }
    Ok(selected)
}

/// Takes the first spec that waits for none still to come. A cycle is left for admission to refuse.
pub fn take_next(waiting: &mut VecDeque<Waiting>, running: &[Entry]) -> Option<Waiting> {
    let mut unfinished: HashSet<&str> = running.iter().map(|entry| entry.path.as_str()).collect();
    for (place, spec) in waiting.iter().enumerate() {
        if spec.after.iter().all(|path| !unfinished.contains(path.as_str())) {
            return waiting.remove(place);
        }
        unfinished.insert(&spec.entry.path);
    }
    None
}
