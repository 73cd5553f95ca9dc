//! Carries out a transition that the lifecycle has approved: writes the trace, then moves the file.

use schemars::JsonSchema;
use serde::Serialize;

use super::{LockedSpec, Request};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::ProjectPath;
use crate::engine::{ApprovedTransition, EventKind};
use crate::host::{clock, fs};
use crate::spec::SpecId;
use crate::store::queue::{Entry, State};
use crate::store::record::{Event, Signal, Waiver};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Moved {
    pub id: SpecId,
    pub from: State,
    pub state: State,
    pub path: ProjectPath,
    pub waived: Option<String>,
}

/// The id of the guard that was waived, if one was.
pub fn waived_guard(approved: &ApprovedTransition<'_>) -> Option<String> {
    approved.waived.as_ref().map(|failure| failure.guard.to_string())
}

impl LockedSpec<'_> {
    /// Where the file is after this transition. Fails before anything is written if that place is taken.
    pub fn destination(&self, approved: &ApprovedTransition<'_>) -> Result<(State, ProjectPath)> {
        let state = State::named(&approved.transition.to).unwrap_or(self.entry.state);
        if state == self.entry.state {
            return Ok((state, self.entry.path.clone()));
        }
        let path = match state {
            State::Archive => state.path_of(&format!("{}/{}", clock::now_as("%Y"), self.entry.file_name())),
            _ => state.path_of(self.entry.file_name()),
        };
        if self.factory().project.path(&path).symlink_metadata().is_ok() {
            return Err(Error::refused(Code::NameTaken, format!("cannot move {}: {path} exists", self.entry.path))
                .hint("rename one of the two files"));
        }
        Ok((state, path))
    }

    /// The entry as it will be after this transition.
    pub(super) fn entry_after(&self, approved: &ApprovedTransition<'_>) -> Result<Entry> {
        let (state, path) = self.destination(approved)?;
        Ok(Entry { path, state, spec: self.entry.spec.clone() })
    }

    /// The waivers in the trace, and this transition's.
    pub fn waivers_after(&self, approved: &ApprovedTransition<'_>, request: &Request) -> Vec<Waiver> {
        let mut waivers = self.trace.waivers();
        if let Some(guard) = waived_guard(approved) {
            waivers.push(Waiver { guard, reason: request.reason.clone().unwrap_or_default(), at: clock::now() });
        }
        waivers
    }

    /// Adds the transition's events to the trace, in memory.
    pub fn push_transition(
        &mut self,
        approved: &ApprovedTransition<'_>,
        request: &Request,
        detail: impl FnOnce(&mut Event),
    ) -> Result<()> {
        let signal = approved.transition.signal();
        for warning in &approved.warnings {
            let mut event = self.event(EventKind::GuardFailed, signal);
            event.guard = Some(warning.guard.to_string());
            event.message = Some(warning.message.clone());
            self.push(event)?;
        }
        let actor = self.actor(request);
        let mut event = Event::new(EventKind::Executed, actor, signal);
        event.from = Some(approved.transition.from.clone());
        event.to = Some(approved.transition.to.clone());
        event.reason.clone_from(&request.reason);
        event.waived = waived_guard(approved);
        detail(&mut event);
        if event.is_executed(&Signal::Amend) {
            event.intent = Some(self.entry.whole_intent(&self.factory().project)?);
        }
        self.push(event)?;
        if let Some(ending) = approved.ending {
            self.push(Event::new(ending, actor, signal))?;
        }
        Ok(())
    }

    /// Records the transition, and moves the file.
    /// The move comes last, so a command that is killed has not happened, and can be run again.
    pub fn pass(
        &mut self,
        approved: &ApprovedTransition<'_>,
        request: &Request,
        detail: impl FnOnce(&mut Event),
    ) -> Result<Moved> {
        let project = &self.factory().project;
        let (state, path) = self.destination(approved)?;
        self.push_transition(approved, request, detail)?;
        self.trace.save(project)?;
        let from = self.entry.state;
        self.move_to(state, &path)?;
        Ok(Moved { id: self.entry.spec.id.clone(), from, state, path, waived: waived_guard(approved) })
    }

    pub(super) fn move_to(&mut self, state: State, path: &ProjectPath) -> Result<()> {
        let project = &self.factory().project;
        if self.entry.state == state {
            return Ok(());
        }
        // Git would take a folder's last spec leaving for a rename of the folder.
        for folder in [self.entry.state, state] {
            fs::create(&project.path(&folder.path_of(".gitkeep")), "")?;
        }
        fs::rename(&project.path(&self.entry.path), &project.path(path))?;
        self.entry.state = state;
        self.entry.path = path.to_owned();
        Ok(())
    }
}
