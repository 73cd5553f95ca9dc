//! `run --fresh`: sets a spec's work so far aside, on its own branch.

use super::batch::Batch;
use crate::base::error::Result;
use crate::engine::EventKind;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{LockedSpec, Request};
use crate::run::status::progress::Progress;
use crate::store::queue::State;
use crate::store::record::{LastRun, Signal};

/// Records that the next run starts from nothing, and leaves the spec in active. One that has had no run is left alone.
pub fn start_over(batch: &Batch<'_>, locked_spec: &mut LockedSpec<'_>) -> Result<()> {
    let runner = batch.runner;
    let environment = &runner.environment;
    let Some(last) = LastRun::of(&environment.project, &environment.repository, &locked_spec.trace) else {
        return Ok(());
    };
    let candidate = &last.record.candidate;
    let words = match &last.tip {
        Some(tip) if *tip != candidate.base => format!("started over; the earlier work stays on {}", candidate.branch),
        _ => "started over".to_owned(),
    };
    let mut event = locked_spec.event(EventKind::Signal, Signal::Restart);
    event.message = Some(words.clone());
    if locked_spec.entry.state == State::Review {
        let request = Request { reason: Some(words.clone()), ..Request::default() };
        let approved = locked_spec.decide(Act::Reject, &request, Checks::NotYetRun)?;
        locked_spec.trace.push(event)?;
        // The next agent is given each rejection's reason, and this is none.
        locked_spec.pass(&approved, &request, |event| event.reason = None)?;
    } else {
        locked_spec.record(event)?;
    }
    (runner.observe)(&locked_spec.entry.spec.id, Progress::Feedback(&words));
    Ok(())
}
