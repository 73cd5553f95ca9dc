//! Events that a checkout saved and its trace no longer has, and which of them still count.
//!
//! A stash, a reset, a clean, a revert and a switch all take events out of a trace. If the spec went back with its
//! trace, git did what it was asked to, and only a person's "no" outlasts that. If the spec stayed, so do its events.

use std::collections::HashSet;

use super::{Acceptance, Event, LocalCopy, Manifest, Signal};
use crate::base::ids::BranchName;
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::spec::{self, Spec, SpecId};
use crate::store::state::State;

/// The events that one checkout saved for a spec, beside those that its trace has now.
pub(super) struct Erased<'a> {
    pub project: &'a Project,
    pub id: &'a SpecId,
    pub copy: &'a LocalCopy,
    pub saved: &'a [Event],
    pub trace_path: &'a ProjectPath,
    pub present: &'a [Event],
}

impl Erased<'_> {
    /// The events that the trace is to get back, oldest first.
    pub fn events(&self) -> Vec<Event> {
        let present: HashSet<&str> = self.present.iter().map(|event| event.id.as_str()).collect();
        let Some(last) = self.saved.last() else { return Vec::new() };
        let mut ending = ancestry(self.saved, last);
        ending.retain(|event| !present.contains(event.id.as_str()));
        if self.spec_outlived(&ending) {
            return ending.into_iter().cloned().collect();
        }
        let mut objections = self.events_about_present_work();
        objections.retain(|event| is_objection(event) && !present.contains(event.id.as_str()));
        objections.into_iter().map(without_move).collect()
    }

    /// Whether these events go on where the trace stops, and the spec and its manifests are as they left them.
    fn spec_outlived(&self, ending: &[&Event]) -> bool {
        let (Some(first), Some(last)) = (ending.first(), ending.last()) else { return false };
        if first.parent.as_ref() != self.present.last().map(|event| &event.id) {
            return false;
        }
        let mut manifests = ending.iter().filter_map(|event| event.manifest.as_deref());
        if !manifests.all(|path| self.project.path(&Manifest::inside(path)).exists()) {
            return false;
        }
        let mut newest_first = ending.iter().copied().rev().chain(self.present.iter().rev());
        let state = newest_first.find_map(|event| event.to.as_deref()).map_or(Some(State::Inbox), State::named);
        let Some(spec) = state.and_then(|state| self.spec_in(state)) else { return false };
        // An amendment goes with the edit that it records.
        let amendment = ending.iter().rfind(|event| event.is_executed(&Signal::Amend));
        if amendment.and_then(|event| event.intent.as_ref()).is_some_and(|intent| *intent != spec.intent()) {
            return false;
        }
        branch_with(self.project, self.trace_path, last).is_none()
    }

    fn spec_in(&self, state: State) -> Option<Spec> {
        let path = match state {
            State::Archive => Acceptance::read(self.project, self.id).ok()??.path_in_archive()?,
            _ => state.path_of(self.copy.spec_file()?.file_name()?.to_str()?),
        };
        let text = self.project.read_text(&path, spec::MAX_BYTES).ok()??;
        Some(Spec::parse(&text.content, self.id.as_str()))
    }

    /// The saved events that follow from the trace's latest run or move, unless that left the spec with no work.
    fn events_about_present_work(&self) -> Vec<&Event> {
        let last_move = self.present.iter().rfind(|event| event.to.is_some());
        if !last_move.is_some_and(|event| event.leads_to(State::Active) || event.leads_to(State::Review)) {
            return Vec::new();
        }
        let mut since_dispatch = self.present.iter().rev().take_while(|event| !event.leads_to(State::Inbox));
        let start = since_dispatch.find(|event| event.run_id.is_some() || event.is_executed(&Signal::Dispatch));
        let mut reached: HashSet<&String> = start.or(last_move).map(|event| &event.id).into_iter().collect();
        let mut following = Vec::new();
        for event in self.saved {
            if event.parent.iter().chain(&event.joins).any(|id| reached.contains(id)) {
                reached.insert(&event.id);
                following.push(event);
            }
        }
        following
    }
}

pub(super) fn is_objection(event: &Event) -> bool {
    event.is_executed(&Signal::Reject) || event.is_executed(&Signal::Withdraw)
}

/// An objection as it returns to a trace: what was said stands, and the move that git undid does not.
pub(super) fn without_move(event: &Event) -> Event {
    Event { from: None, to: None, ..event.clone() }
}

/// An event and all that it follows from, oldest first.
pub(super) fn ancestry<'e>(saved: &'e [Event], last: &'e Event) -> Vec<&'e Event> {
    let mut wanted = HashSet::from([&last.id]);
    let mut found = Vec::new();
    for event in saved.iter().rev() {
        if wanted.contains(&event.id) {
            wanted.extend(event.parent.iter().chain(&event.joins));
            found.push(event);
        }
    }
    found.reverse();
    found
}

/// A branch whose trace has the event, which is then not lost but elsewhere. Where git cannot say, none has.
pub(super) fn branch_with(project: &Project, trace_path: &ProjectPath, event: &Event) -> Option<BranchName> {
    let repository = project.repository().ok()?;
    let path = repository.prefix_of(&project.root).join(trace_path);
    repository.branch_with_text(&path, &event.id).ok()?
}
