//! Runs host policy's `notify` command.

use std::time::Duration;

use crate::host::mask;
use crate::host::process::{self, Job};
use crate::run::checkouts::RunEnvironment;
use crate::run::status::report::{RunReport, Runs};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_MESSAGE_CHARS: usize = 500;

pub enum Notice<'a> {
    /// One spec's run has stopped, and a person must look at it.
    NeedsHuman(&'a RunReport),
    /// The whole command has ended.
    Done(&'a Runs),
}

/// The words go in variables, never into the shell line. A command that fails stops no run.
pub fn send(environment: &RunEnvironment, notice: Notice<'_>) {
    let Some(line) = &environment.policy.notify else { return };
    let (event, spec, message) = match notice {
        Notice::NeedsHuman(RunReport { id, outcome, reason, .. }) => {
            ("needs-human", id.as_str(), format!("{id}: {outcome}: {reason}"))
        }
        Notice::Done(runs) => ("done", "", runs.summary()),
    };
    let message = mask::excerpt(&message, MAX_MESSAGE_CHARS);
    let mut job = Job::new(process::shell(line), &environment.project.root, TIME_LIMIT);
    job.env.insert("LOOP_FACTORY_EVENT".to_owned(), event.to_owned());
    job.env.insert("LOOP_FACTORY_SPEC".to_owned(), spec.to_owned());
    job.env.insert("LOOP_FACTORY_MESSAGE".to_owned(), message);
    let _ = process::capture(job);
}
