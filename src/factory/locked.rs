//! The queue, and one spec with its trace, under the factory's lock.

use std::cell::{Cell, OnceCell};

use super::Factory;
use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::engine::EventKind;
use crate::host::fs;
use crate::spec::{self, Spec};
use crate::store::queue::{Entry, Queue};
use crate::store::record::{Base, Event, LocalCopy, Signal, Trace, Work};

/// The queue, as it stays for as long as this is held. Never hold it while a check or an agent runs.
pub struct LockedQueue<'f> {
    pub factory: &'f Factory,
    pub queue: Queue,
    /// Those that have yet to be removed.
    stale_copies: Cell<Vec<ProjectPath>>,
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
        let queue = Queue::load(&self.project);
        let stale_copies = queue.stale_copies().iter().map(|stale| stale.copy.path.clone()).collect();
        Ok(LockedQueue { factory: self, queue, stale_copies: Cell::new(stale_copies), _lock: lock })
    }
}

impl LockedQueue<'_> {
    /// Removes the files that git put back. Call it once a command is sure to write: a refused one changes nothing.
    pub fn remove_stale_copies(&self) -> Result<()> {
        for stale in self.stale_copies.take() {
            fs::remove(&self.factory.project.path(&stale))?;
        }
        Ok(())
    }

    pub fn locked_spec(&self, name: &str) -> Result<LockedSpec<'_>> {
        self.spec_of(self.queue.resolve(name, &self.factory.cwd)?)
    }

    pub fn spec_of(&self, entry: Entry) -> Result<LockedSpec<'_>> {
        entry.require_not_dropped()?.require_valid()?;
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
    pub fn factory(&self) -> &'q Factory {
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
        self.save()
    }

    /// Saves the trace, with the events that were held.
    pub(super) fn save(&mut self) -> Result<()> {
        self.prepare_to_write()?;
        self.trace.save(&self.factory().project)
    }

    /// Adds an event of a command that may yet be refused, and so must leave the checkout as it is.
    pub(super) fn hold(&mut self, event: Event) -> Result<()> {
        self.push(event)?;
        self.trace.hold(&self.factory().project)
    }

    /// Mends what git left behind, and keeps a copy of the spec in case git takes it away.
    pub(super) fn prepare_to_write(&self) -> Result<()> {
        self.locked_queue.remove_stale_copies()?;
        let project = &self.factory().project;
        let Some(copy) = LocalCopy::of(project, &self.entry.spec.id) else { return Ok(()) };
        if self.trace.is_new() && self.took_the_id_of(&copy) {
            copy.forget_events()?;
        }
        // The act does not depend on the copy, and the git directory may be read-only.
        let _ = copy.keep_spec(self.entry.file_name(), &self.entry.text(project)?.encode());
        Ok(())
    }

    /// Whether the copy is of an older spec with the same id. An intent leaves the title out, so it cannot tell.
    fn took_the_id_of(&self, copy: &LocalCopy) -> bool {
        let kept = copy.spec_file().and_then(|path| fs::read_text(&path, spec::MAX_BYTES).ok()?);
        kept.is_some_and(|text| Spec::parse(&text.content, self.entry.stem()).title != self.entry.spec.title)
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
            event.base = Some(Base { commit, ..Base::default() });
        }
        self.hold(event)
    }
}
