//! Tells what a job is doing: to whoever started it, to its log, and to the boards.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::Path;

use super::live::LiveStatus;
use super::log::Log;
use super::report::RunReport;
use crate::agent::{Activity, Usage};
use crate::breaker::Mode;
use crate::run::planning::budget::Meters;
use crate::spec::SpecId;
use crate::store::record::RunOutcome;

/// Whoever started the work, and shows its progress.
pub type Observer<'a> = &'a (dyn Fn(&SpecId, Progress<'_>) + Sync);

pub enum Progress<'a> {
    Phase {
        iteration: u32,
        name: &'a str,
        usage: Usage,
    },
    /// A command that the factory starts.
    Running(&'a str),
    Agent(&'a Activity),
    /// Why an iteration did not do.
    Feedback(&'a str),
    /// What a person should know of how the work was judged.
    Warning(&'a str),
    Ended(&'a RunReport),
}

pub struct Reporter<'r> {
    id: SpecId,
    observe: Observer<'r>,
    meters: Meters,
    log: Log,
    live: LiveStatus,
    /// The iteration that phases are shown under.
    iteration: Cell<u32>,
    warnings: RefCell<HashSet<String>>,
}

impl<'r> Reporter<'r> {
    /// A reporter that keeps no log.
    pub fn new(id: &SpecId, observe: Observer<'r>, meters: &Meters) -> Self {
        Self {
            id: id.clone(),
            observe,
            meters: meters.clone(),
            log: Log::default(),
            live: LiveStatus::default(),
            iteration: Cell::new(meters.spent().iterations),
            warnings: RefCell::default(),
        }
    }

    /// Keeps a log and a live status in this folder from now on.
    pub fn log_to(&mut self, folder: &Path, fence: i64) {
        self.log = Log::open(folder, fence);
        self.live = LiveStatus::at(folder);
    }

    pub fn begin_iteration(&self, number: u32) {
        self.iteration.set(number);
    }

    pub fn phase(&self, name: &str) {
        let iteration = self.iteration.get();
        let usage = self.meters.spent().usage;
        self.log.phase(&format!("iteration {iteration}: {name}"));
        self.live.phase(iteration, name, usage);
        (self.observe)(&self.id, Progress::Phase { iteration, name, usage });
    }

    pub fn running(&self, command: &str) {
        self.log.line(&format!("$ {command}"));
        self.live.step(command, self.meters.spent().usage);
        (self.observe)(&self.id, Progress::Running(command));
    }

    /// `usage` is that of the session so far.
    pub fn agent(&self, activity: &Activity, usage: Usage) {
        if matches!(activity, Activity::Tool { .. }) || !self.live.is_fresh() {
            self.live.step(&activity.describe(), self.meters.spent().usage.plus(usage));
        }
        if self.log.has_room() {
            self.log.line(&activity.describe());
        }
        (self.observe)(&self.id, Progress::Agent(activity));
    }

    pub fn feedback(&self, why: &str) {
        self.log.line(why);
        (self.observe)(&self.id, Progress::Feedback(why));
    }

    /// Says it once, however often it comes up.
    pub fn warn(&self, warning: &str) {
        if self.warnings.borrow_mut().insert(warning.to_owned()) {
            self.log.line(warning);
            (self.observe)(&self.id, Progress::Warning(warning));
        }
    }

    pub fn found_loop(&self, reason: &str, mode: Mode) {
        let what = if mode == Mode::Halt { "stopped in a loop" } else { "would be stopped in a loop" };
        self.feedback(&format!("{what}: {reason}"));
    }

    /// Writes to the log alone.
    pub fn log(&self, text: &str) {
        self.log.line(text);
    }

    /// Closes the log with how the run ended.
    pub fn log_outcome(&self, outcome: RunOutcome, reason: &str) {
        self.log.phase(&outcome.to_string());
        self.log.line(reason);
    }
}
