//! Picks specs out of the queue, and says which of them to turn to first.

use crate::config::project::Project;
use crate::factory::Summary;
use crate::run;
use crate::store::queue;
use crate::store::queue::{Entry, Queue, State};

/// Which specs are wanted.
pub struct Filter<'a> {
    pub with_archive: bool,
    /// With none, every state passes. Naming the archive brings it in.
    pub states: &'a [State],
    pub only_ready: bool,
    /// Text that the file's name or content must hold, in any letter case.
    pub text: Option<&'a str>,
}

/// Summarises the wanted specs: the open ones in dispatch order, then the archived ones.
pub fn select<'q>(queue: &'q Queue, filter: &Filter<'_>) -> Vec<Summary<'q>> {
    let wants_archive = filter.with_archive || filter.states.contains(&State::Archive);
    let archived = if wants_archive { queue.archived() } else { &[] };
    let needle = filter.text.map(str::to_lowercase);
    let entries: Vec<&Entry> = queue
        .in_dispatch_order()
        .chain(archived)
        .filter(|entry| filter.states.is_empty() || filter.states.contains(&entry.state))
        .filter(|entry| needle.as_ref().is_none_or(|needle| mentions(queue, entry, needle)))
        .collect();
    let mut summaries = queue::map_all(&entries, |&entry| Summary::of(entry, queue));
    if filter.only_ready {
        summaries.retain(|summary| summary.ready);
    }
    summaries
}

/// Whether a spec's file name or text holds the lower-case needle. A file that cannot be read holds nothing.
fn mentions(queue: &Queue, entry: &Entry, needle: &str) -> bool {
    entry.file_name().to_lowercase().contains(needle)
        || entry.text(&queue.project).is_ok_and(|text| text.content.to_lowercase().contains(needle))
}

/// Says what to do next. Finishing work comes before starting more.
pub fn next_step(project: &Project, summaries: &[Summary<'_>]) -> String {
    let open = summaries.iter().filter(|summary| summary.state != State::Archive);
    match open.min_by_key(|summary| rank(summary)) {
        Some(most_urgent) => run::next_step(project, most_urgent),
        None => "`loop-factory new \"What should change\"`".into(),
    }
}

/// How long a spec can wait: the lowest is the most urgent.
fn rank(summary: &Summary<'_>) -> u8 {
    match summary.state {
        State::Review => 0,
        State::Active => 1,
        _ if summary.ready => 2,
        _ if summary.blocked_by.is_empty() => 3,
        _ => 4,
    }
}
