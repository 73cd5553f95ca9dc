//! The executor's last write: records how a run ended, and leaves the spec in review or in active.

use super::admit::RunRecords;
use super::machine::GreenOutcome;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::engine::EventKind;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{LockedSpec, Request};
use crate::run::planning::plan::Plan;
use crate::run::status::journal::Journal;
use crate::run::status::workspaces;
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::store::queue::{Entry, State};
use crate::store::record::{Event, RunOutcome, Signal, Status};

/// Fails unless the run is then on record as green. `question` is what its agent asked a person.
pub fn settle(
    runner: &Runner<'_>,
    context: &RunContext<'_>,
    plan: &Plan,
    records: &mut RunRecords,
    ended: Result<GreenOutcome>,
    question: Option<String>,
) -> Result<()> {
    let project = &runner.environment.project;
    let RunRecords { journal, manifest, manifest_path } = records;
    let locked_queue = runner.unattended.locked_queue()?;
    let guard = context.lease.guard()?;
    let mut locked_spec = locked_queue.locked_spec(plan.id().as_str())?;
    let ended = ended.and_then(|green| require_unchanged(&locked_spec.entry, plan, green));
    let (outcome, reason) = match &ended {
        Ok(green) => (green.outcome, green.reason.to_owned()),
        Err(error) => (RunOutcome::of(error), runner.environment.mask.apply(&error.message)),
    };
    context.progress.log_outcome(outcome, &reason);
    close(journal, outcome, &reason, ended.as_ref().err());
    journal.record.sign(plan.id().as_str(), &plan.intent, &runner.key);

    manifest.run = Some(journal.record.clone());
    manifest.update(project, manifest_path, status_of(outcome))?;
    let mut event = locked_spec.event(EventKind::Signal, Signal::Run);
    event.manifest = Some(manifest_path.clone());
    event.run_id = Some(journal.run_id.clone());
    event.message = Some(format!("{outcome}: {}", reason.lines().next().unwrap_or_default()));
    event.question = question;
    trace_and_move(&mut locked_spec, event, outcome, reason)?;
    runner.store.write(journal)?;
    drop(guard);
    drop(locked_queue);

    ended?;
    workspaces::remove_all_but_trial(project, plan.id())
}

/// Work is green only for the spec that it was planned from.
fn require_unchanged(now: &Entry, plan: &Plan, green: GreenOutcome) -> Result<GreenOutcome> {
    if now.spec.intent().digest == plan.intent && now.state.is_under_way() {
        return Ok(green);
    }
    let amend = plan.id().command("amend --reason TEXT");
    Err(Error::refused(Code::IntentUnchanged, "the spec was edited or moved while it ran")
        .hint(format!("record any edit with `{amend}`, and run it again")))
}

fn close(journal: &mut Journal, outcome: RunOutcome, reason: &str, error: Option<&Error>) {
    journal.cancelled = error.is_some_and(|error| error.code == Code::Cancelled);
    journal.total_budget_spent = error.is_some_and(|error| error.code == Code::TotalBudget);
    journal.record.outcome = Some(outcome);
    journal.record.reason = reason.to_owned();
    if outcome.is_green() {
        journal.feedback = None;
        journal.conflicts.clear();
    } else {
        journal.record.candidate.proof = None;
    }
}

fn status_of(outcome: RunOutcome) -> Status {
    match outcome {
        RunOutcome::Proven | RunOutcome::Unproven => Status::Verified,
        RunOutcome::Interrupted | RunOutcome::Limited => Status::Interrupted,
        _ => Status::Failed,
    }
}

/// Green work goes to review, and work in review that has turned red goes back to active.
fn trace_and_move(locked_spec: &mut LockedSpec<'_>, event: Event, outcome: RunOutcome, reason: String) -> Result<()> {
    let turned_red = !outcome.is_green() && !outcome.says_nothing_of_the_work();
    let (act, reason) = match locked_spec.entry.state {
        State::Active if outcome.is_green() => (Act::Review, None),
        State::Review if turned_red => (Act::Reject, Some(reason)),
        State::Active | State::Review => return locked_spec.record(event),
        State::Inbox | State::Archive => return Ok(()),
    };
    let request = Request { reason, ..Request::default() };
    locked_spec.trace.push(event)?;
    let approved = locked_spec.decide(act, &request, Checks::NotYetRun)?;
    locked_spec.pass(&approved, &request, |_| {})?;
    Ok(())
}
