//! `run --fresh`: sets a spec's work so far aside, on its own branch.

use super::batch::Batch;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::engine::EventKind;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{LockedSpec, Request};
use crate::host::lease::Lease;
use crate::run::checkouts::{Role, RunEnvironment, SandboxedCheckout};
use crate::run::status::journal::Journal;
use crate::run::status::progress::Progress;
use crate::run::steps::implement;
use crate::spec::SpecId;
use crate::store::queue::State;
use crate::store::record::{LastRun, Signal, Status};

/// Records that the next run starts from nothing, and leaves the spec in active. One that has had no run is left alone.
pub fn start_over(batch: &Batch<'_>, locked_spec: &mut LockedSpec<'_>, lease: &Lease) -> Result<()> {
    let runner = batch.runner;
    let environment = &runner.environment;
    let Some(mut last) = LastRun::of(&environment.project, &environment.repository, &locked_spec.trace) else {
        return Ok(());
    };
    let killed = runner.store.latest(&locked_spec.trace)?.filter(|journal| journal.record.outcome.is_none());
    // Another runner's agent may still be at work. Its workspace is then kept as it is.
    if let Some(journal) = killed.filter(|_| !lease.taken_from_live_holder) {
        take_left_work(environment, &locked_spec.entry.spec.id, &journal, &mut last.tip)?;
        if let Some(path) = &journal.manifest {
            last.manifest.run = Some(journal.record);
            last.manifest.update(&environment.project, path, Status::Interrupted)?;
        }
    }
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

/// Commits what a killed agent left in its checkout, and moves `tip` there.
fn take_left_work(
    environment: &RunEnvironment,
    id: &SpecId,
    journal: &Journal,
    tip: &mut Option<CommitId>,
) -> Result<()> {
    let (Some(workspace), Some(old_tip)) = (&journal.workspace, tip.as_ref()) else { return Ok(()) };
    let mut checkout = SandboxedCheckout::open(environment, workspace, Role::Agent);
    if checkout.commit() != Some(old_tip) {
        return Ok(());
    }
    let repository = &environment.repository;
    let snapshot = implement::snapshot(repository, id, &checkout, old_tip, journal.record.iterations + 1)?;
    let Some(commit) = snapshot.commit else { return Ok(()) };
    repository.move_branch(&journal.record.candidate.branch, Some(old_tip), &commit)?;
    checkout.mark(Some(&commit))?;
    *tip = Some(commit);
    Ok(())
}
