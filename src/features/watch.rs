//! Validates the queue whenever a file in `factory/` changes, and runs the specs that have become ready.

use crate::base::error::{Exit, Result};
use crate::config::project;
use crate::config::project::Project;
use crate::factory::validate::Report;
use crate::factory::{Factory, validate};
use crate::host::watch::Changes;
use crate::run::{NewWork, RunRequest, Runs};
use crate::spec::Need;
use crate::store::queue::Queue;

/// How a watch runs new work.
pub struct AutoRun<'a> {
    pub request: RunRequest,
    /// Called after each change, so that a run has the settings as they are then.
    pub open_factory: &'a dyn Fn() -> Result<Factory>,
    pub run: &'a dyn Fn(&Factory, &RunRequest) -> Result<Runs>,
}

pub enum WatchProgress<'a> {
    Validated(&'a Report),
    Waiting,
}

/// Watches until a signal or an error, or until runs are cut short, whose exit it gives.
pub fn watch(project: &Project, auto_run: Option<&AutoRun<'_>>, observe: &dyn Fn(WatchProgress<'_>)) -> Result<Exit> {
    let mut changes = Changes::below(&project.path(project::FACTORY))?;
    let mut new_work = NewWork::default();
    loop {
        let queue = Queue::load_for(Need::Intent, project);
        let report = validate::queue(&queue, None, false)?;
        observe(WatchProgress::Validated(&report));
        // Settings that are being edited are among the findings, and no reason to stop.
        if let Some(AutoRun { request, open_factory, run }) = auto_run
            && let Ok(factory) = open_factory()
            && new_work.has_new_work(&queue, request.options.stack)
        {
            let runs = run(&factory, request)?;
            if runs.was_cut_short() {
                return Ok(runs.exit());
            }
        }
        observe(WatchProgress::Waiting);
        changes.wait(None)?;
    }
}
