//! The executor's last write: records how a run ended, and leaves the spec in review or in active.

use super::admit::RunRecords;
use super::machine::GreenOutcome;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::RunId;
use crate::config::project::Project;
use crate::engine::EventKind;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{LockedSpec, Mandate, Overruled, Request};
use crate::host::mask;
use crate::proof::judge::Measures;
use crate::run::planning::plan::Plan;
use crate::run::status::cause::Diagnosis;
use crate::run::status::journal::Journal;
use crate::run::status::workspaces;
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::spec::SpecId;
use crate::store::queue::State;
use crate::store::record::{Event, RunOutcome, RunRecord, Signal, Status, Trace};

/// How the machine ended a run.
pub struct Conclusion {
    pub ended: Result<GreenOutcome>,
    /// What its agent asked a person.
    pub question: Option<String>,
    /// Whether an agent could have been given what a person said.
    pub has_agent: bool,
}

/// Gives the manifest, the trace, the journal and the log one outcome. Fails unless the work is green and in review.
///
/// `records` gets the outcome only once it is stored.
pub fn settle(
    runner: &Runner<'_>,
    context: &RunContext<'_>,
    plan: &Plan,
    mandate: &Mandate,
    records: &mut RunRecords,
    conclusion: Conclusion,
) -> Result<()> {
    let project = &runner.environment.project;
    require_run_in_trace(project, plan.id(), &context.run_id)?;
    let locked_queue = runner.unattended.locked_queue()?;
    let guard = context.lease.guard()?;
    let (locked_spec, mut objection) = match locked_queue.locked_spec(plan.id().as_str()) {
        Ok(locked_spec) => still_ours(locked_spec, mandate),
        Err(error) => (None, Some(error)),
    };
    let heard = records.journal.heard.as_deref();
    let is_unheard = |spec: &LockedSpec<'_>| spec.entry.state == State::Active && spec.trace.has_message_after(heard);
    if objection.is_none() && conclusion.has_agent && locked_spec.as_ref().is_some_and(is_unheard) {
        context.progress.warn("no agent has had your last message; the next run's agent gets it");
        let error =
            Error::refused(Code::Overruled, "its agent was told something as the run ended, and has not heard it");
        objection = Some(error.hint(format!("run `{}`", plan.id().command("run"))));
    }
    let ended = match (conclusion.ended, objection) {
        (Ok(_), Some(objection)) => Err(objection),
        (ended, _) => ended,
    };
    let (outcome, reason) = match &ended {
        Ok(green) => (green.outcome, green.reason.to_owned()),
        Err(error) => (RunOutcome::of(error), mask::stored(&error.message)),
    };
    let mut journal = records.journal.clone();
    close(&mut journal, outcome, &reason, ended.as_ref().err());
    journal.record.sign(plan.id().as_str(), &plan.intent, &runner.key);
    records.manifest.run = Some(journal.record.clone());
    records.manifest.update(project, &records.manifest_path, status_of(&journal.record))?;

    let mut held_back = None;
    if let Some(mut locked_spec) = locked_spec {
        let mut event = locked_spec.event(EventKind::Signal, Signal::Run);
        event.manifest = Some(records.manifest_path.clone());
        event.run_id = Some(journal.run_id.clone());
        event.message = Some(format!("{outcome}: {}", reason.lines().next().unwrap_or_default()));
        event.question = conclusion.question;
        event.answers = journal.answers.clone();
        match trace_and_move(&mut locked_spec, event, &journal.record) {
            // A guard keeps the spec where it is, which changes nothing of what the run found.
            Err(refusal) if refusal.exit == Exit::Refused => held_back = Some(refusal),
            moved => moved?,
        }
    }
    runner.store.write(&journal)?;
    records.journal = journal;
    context.progress.log_outcome(outcome, &reason);
    drop(guard);
    drop(locked_queue);

    ended?;
    for spared in workspaces::remove_after_run(&runner.environment, plan.id(), Some(&context.workspace))? {
        context.progress.feedback(&spared.to_string());
    }
    held_back.map_or(Ok(()), Err)
}

/// A run whose records were taken from under it ends as a killed one does, so that they can come back as they were.
fn require_run_in_trace(project: &Project, id: &SpecId, run_id: &RunId) -> Result<()> {
    let is_missing = |trace: Trace| trace.events.iter().all(|event| event.run_id.as_ref() != Some(run_id));
    if !Trace::read(project, id).is_ok_and(is_missing) {
        return Ok(());
    }
    let why = if project.root.exists() {
        "git took its records out of the checkout"
    } else {
        "the project's folder was moved"
    };
    let hint = format!("its work is kept; where the spec is now, run `{}`", id.command("run"));
    Err(Error::failed(Code::Interrupted, format!("{why} while it ran")).hint(hint))
}

/// The spec, unless it was taken away from the run; and why the run's work cannot be green for it.
fn still_ours<'q>(locked_spec: LockedSpec<'q>, mandate: &Mandate) -> (Option<LockedSpec<'q>>, Option<Error>) {
    let overruled = if locked_spec.entry.state.is_under_way() {
        mandate.overruled(&locked_spec.entry, &locked_spec.trace)
    } else {
        Some(Overruled::Withdrawn)
    };
    let objection = overruled.as_ref().map(|overruled| overruled.error(mandate.id()));
    if overruled == Some(Overruled::Withdrawn) { (None, objection) } else { (Some(locked_spec), objection) }
}

fn close(journal: &mut Journal, outcome: RunOutcome, reason: &str, error: Option<&Error>) {
    journal.cancelled = error.is_some_and(|error| error.code == Code::Cancelled);
    journal.total_budget_spent = error.is_some_and(|error| error.code == Code::TotalBudget);
    journal.diagnosis = error.map(|error| Diagnosis::of(error, &journal.record));
    journal.record.outcome = Some(outcome);
    journal.record.reason = reason.to_owned();
    if journal.record.is_green() {
        journal.feedback = None;
        journal.conflicts.clear();
    } else if !journal.record.candidate.has_tests_to_approve() {
        journal.record.candidate.proof = None;
        journal.record.candidate.witnesses.clear();
        journal.record.candidate.measures = Measures::default();
    }
}

fn status_of(record: &RunRecord) -> Status {
    match record.outcome {
        _ if record.is_green() => Status::Verified,
        Some(RunOutcome::Interrupted | RunOutcome::Limited) => Status::Interrupted,
        _ => Status::Failed,
    }
}

/// Green work goes to review, and work in review that has turned red goes back to active.
fn trace_and_move(locked_spec: &mut LockedSpec<'_>, event: Event, record: &RunRecord) -> Result<()> {
    let turned_red = !record.is_green() && !record.outcome.is_none_or(RunOutcome::says_nothing_of_the_work);
    let (act, reason) = match locked_spec.entry.state {
        State::Active if record.is_green() => (Act::Review, None),
        State::Review if turned_red => (Act::Reject, Some(record.reason.clone())),
        _ => return locked_spec.record(event),
    };
    let request = Request { reason, ..Request::default() };
    locked_spec.trace.push(event)?;
    let approved = locked_spec.decide(act, &request, Checks::NotYetRun)?;
    locked_spec.pass(&approved, &request, |_| {})?;
    Ok(())
}
