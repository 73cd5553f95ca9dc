//! Events that a checkout saved and its trace no longer has, and which of them still count.
//!
//! A stash, a reset, a clean, a revert and a switch all take events out of a trace. If the spec went back with its
//! trace, git did what it was asked to, and only a person's "no" outlasts that. If the spec stayed, so do its events.

use std::collections::HashSet;

use super::{Acceptance, Event, LocalCopy, Manifest, Signal};
use crate::base::finding::Finding;
use crate::base::ids::BranchName;
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::spec::{self, Spec, SpecId};
use crate::store::attachments;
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
    pub fn events(&self) -> Result<Vec<Event>, Finding> {
        let mut seen: HashSet<String> = self.present.iter().map(|event| event.id.clone()).collect();
        let mut ending = self.saved.last().map_or_else(Vec::new, |last| ancestry(self.saved, last));
        ending.retain(|event| !seen.contains(&event.id));
        if self.spec_outlived(&ending) {
            return Ok(ending.into_iter().cloned().collect());
        }
        let Some(start) = self.start_of_present_work() else { return Ok(Vec::new()) };
        // The work trees of a clone share the candidate, so a "no" in one holds in all.
        let elsewhere = self.copy.saved_in_other_work_trees()?;
        let mut objections = Vec::new();
        for saved in elsewhere.iter().map(Vec::as_slice).chain([self.saved]) {
            for event in following(saved, start) {
                if is_objection(event) && seen.insert(event.id.clone()) {
                    objections.push(without_move(event));
                }
            }
        }
        Ok(objections)
    }

    /// The latest amendment that was saved for the work that the trace has now.
    pub fn last_amendment(&self) -> Option<Event> {
        let about_the_work = following(self.saved, self.start_of_present_work()?);
        about_the_work.into_iter().rfind(|event| event.is_executed(&Signal::Amend)).cloned()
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
        if amendment.and_then(|event| event.intent.as_ref()).is_some_and(|intent| !spec.has_intent(intent)) {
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
        Some(attachments::parse_with(&self.project.root, &text.content, self.id.as_str()))
    }

    /// The trace's latest run or move, unless that left the spec with no work.
    fn start_of_present_work(&self) -> Option<&Event> {
        let last_move = self.present.iter().rfind(|event| event.to.is_some())?;
        if !last_move.leads_to(State::Active) && !last_move.leads_to(State::Review) {
            return None;
        }
        let mut since_dispatch = self.present.iter().rev().take_while(|event| !event.leads_to(State::Inbox));
        since_dispatch.find(|event| event.run_id.is_some() || event.is_executed(&Signal::Dispatch)).or(Some(last_move))
    }
}

/// The saved events that follow from one, oldest first.
fn following<'e>(saved: &'e [Event], start: &Event) -> Vec<&'e Event> {
    let mut reached = HashSet::from([&start.id]);
    let mut following = Vec::new();
    for event in saved {
        if event.parent.iter().chain(&event.joins).any(|id| reached.contains(id)) {
            reached.insert(&event.id);
            following.push(event);
        }
    }
    following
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
