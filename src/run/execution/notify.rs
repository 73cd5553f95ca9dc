//! Runs host policy's `notify` command.

use std::time::Duration;

use crate::base::text;
use crate::host::process;
use crate::host::process::Job;
use crate::run::checkouts::RunEnvironment;
use crate::spec::SpecId;

/// The words go in variables, never into the shell line. A command that fails stops no run.
pub fn send(environment: &RunEnvironment, event: &str, spec: Option<&SpecId>, message: &str) {
    let Some(line) = &environment.policy.notify else { return };
    let mut job = Job::new(process::shell(line), &environment.project.root, Duration::from_secs(30));
    job.env = [
        ("LOOP_FACTORY_EVENT".to_owned(), event.to_owned()),
        ("LOOP_FACTORY_SPEC".to_owned(), spec.map(ToString::to_string).unwrap_or_default()),
        ("LOOP_FACTORY_MESSAGE".to_owned(), text::shorten(&text::one_line(&environment.mask.apply(message)), 500)),
    ]
    .into();
    let _ = process::capture(job);
}
