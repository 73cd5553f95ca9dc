//! The queue, and one spec with its trace, under the factory's lock.

use std::cell::OnceCell;

use super::Factory;
use crate::base::error::Result;
use crate::config::project;
use crate::engine::EventKind;
use crate::host::fs;
use crate::store::queue::{Entry, Queue};
use crate::store::record::{Base, Event, Signal, Trace, Work};

/// The queue, as it stays for as long as this is held. Never hold it while a check or an agent runs.
pub struct LockedQueue<'f> {
    pub factory: &'f Factory,
    pub queue: Queue,
    _lock: fs::Lock,
}

/// A valid spec, whose trace agrees with the folder that it is in.
pub struct LockedSpec<'q> {
    locked_queue: &'q LockedQueue<'q>,
    pub entry: Entry,
    pub trace: Trace,
    work: OnceCell<Work>,
}

impl Factory {
    pub fn locked_queue(&self) -> Result<LockedQueue<'_>> {
        let lock = fs::lock(&self.project.path(project::FACTORY))?;
        Ok(LockedQueue { factory: self, queue: Queue::load(&self.project), _lock: lock })
    }
}

impl LockedQueue<'_> {
    pub fn locked_spec(&self, name: &str) -> Result<LockedSpec<'_>> {
        self.spec_of(self.queue.resolve(name, &self.factory.cwd)?)
    }

    pub fn spec_of(&self, entry: Entry) -> Result<LockedSpec<'_>> {
        entry.require_valid()?;
        if let Some(publication) = self.queue.publication(&entry.spec.id) {
            return Err(publication.obstacle());
        }
        let trace = Trace::read(&self.factory.project, &entry.spec.id)?;
        if entry.state.is_under_way()
            && let Some(finding) = trace.damaged_run(&self.factory.project)
        {
            return Err(finding.into());
        }
        let mut locked_spec = LockedSpec { locked_queue: self, entry, trace, work: OnceCell::new() };
        locked_spec.record_where_it_is()?;
        Ok(locked_spec)
    }
}

impl<'q> LockedSpec<'q> {
    pub(super) fn factory(&self) -> &'q Factory {
        self.locked_queue.factory
    }

    pub(super) fn queue(&self) -> &'q Queue {
        &self.locked_queue.queue
    }

    /// Where the spec's work is. It is looked up when first asked for, and again only after a new event.
    pub fn work(&self) -> &Work {
        self.work.get_or_init(|| Work::of(&self.factory().project, &self.trace))
    }

    /// A new event by the caller.
    pub fn event(&self, kind: EventKind, signal: impl Into<Signal>) -> Event {
        Event::new(kind, self.factory().caller.actor, signal)
    }

    /// Adds an event to the trace, in memory.
    pub(super) fn push(&mut self, event: Event) -> Result<()> {
        self.work.take();
        self.trace.push(event)
    }

    /// Adds an event to the trace, and saves it.
    pub fn record(&mut self, event: Event) -> Result<()> {
        self.push(event)?;
        self.trace.save(&self.factory().project)
    }

    /// Records a move that the trace lacks. The folder wins: people move files by hand, and commands get killed.
    fn record_where_it_is(&mut self) -> Result<()> {
        let needs_intent = self.entry.state.is_under_way() && self.trace.intent().is_none();
        if self.trace.state() == Some(self.entry.state) && !needs_intent {
            return Ok(());
        }
        let mut event = self.event(EventKind::Signal, Signal::Moved);
        event.from = Some(self.trace.state_name().to_owned());
        event.to = Some(self.entry.state.to_string());
        if needs_intent {
            let commit = self.factory().project.repository().ok().and_then(|repository| repository.head());
            event.intent = Some(self.entry.spec.intent());
            event.base = Some(Base { tree: None, commit });
        }
        self.record(event)
    }
}
