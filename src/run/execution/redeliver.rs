//! Finishes the acceptance or the publishing of green work, where a kill or a failure cut it short.
//!
//! Such a spec looks like any other in review, so a run that is to deliver leaves a mark until it has had its answer.

use std::path::PathBuf;

use super::batch::Batch;
use crate::base::code::Code;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::Request;
use crate::host::fs;
use crate::run::acceptance::accept::{self, AcceptOptions};
use crate::run::publishing::{self, PublicationStatus};
use crate::run::status::report::{RunReport, review_hint};
use crate::spec::{Risk, SpecId};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Publication, RunOutcome};

/// What is left to do about a spec's last delivery.
pub enum Redelivery {
    /// None was cut short.
    Nothing,
    /// Nothing reached the remote, so the work is checked and published as if the spec had been named.
    PublishAgain,
    Ended(Box<RunReport>),
}

fn mark(batch: &Batch<'_>, id: &SpecId) -> PathBuf {
    let key = batch.runner.store.lease_key(id.as_str());
    batch.runner.environment.repository.state_dir().join("undelivered").join(&text::sha256(key)[..16])
}

fn delivers(batch: &Batch<'_>) -> bool {
    batch.publisher.is_some() || batch.request.options.accept
}

/// Notes that a run begins. It comes first, since a disk that fills later would take no mark.
pub fn begin(batch: &Batch<'_>, id: &SpecId) -> Result<()> {
    if delivers(batch) { fs::write(&mark(batch, id), "") } else { Ok(()) }
}

/// Takes the mark away, unless the same command may yet finish the job. A lost answer is left to `runs reconcile`.
pub fn end(batch: &Batch<'_>, report: &RunReport) {
    let may_be_green = report.outcome.is_green() || report.outcome.says_nothing_of_the_work();
    let was_cut_short = may_be_green && matches!(report.exit, Exit::Failed | Exit::Usage | Exit::Signal(_));
    if !(was_cut_short && delivers(batch)) {
        // A mark that stays costs one more look.
        let _ = fs::remove(&mark(batch, &report.id));
    }
}

pub fn resume(batch: &Batch<'_>, id: &SpecId) -> Result<Redelivery> {
    if !delivers(batch) || !mark(batch, id).exists() {
        return Ok(Redelivery::Nothing);
    }
    let (journals, _) = batch.runner.store.all();
    let last = journals.into_iter().rfind(|journal| journal.id == id.as_str());
    let Some(journal) = last.filter(|journal| journal.record.is_green()) else { return Ok(Redelivery::Nothing) };
    let project = &batch.runner.factory.project;
    let entry = &Queue::load(project).resolve(id.as_str(), &project.root)?;
    let report = RunReport::of(id, &journal.run_id, &journal.record, review_hint(id));
    let is_on_its_branch = journal.began_on.as_ref().is_none_or(|branch| *branch == batch.began_on);
    match (&batch.publisher, &journal.options.delivery) {
        (Some(_), Some(_)) => resume_publishing(batch, entry, report),
        (None, None) if journal.options.accept && is_on_its_branch => resume_accepting(batch, entry, report),
        _ => Ok(Redelivery::Nothing),
    }
}

/// Asks the remote and the forge first, so that nothing is sent twice.
fn resume_publishing(batch: &Batch<'_>, entry: &Entry, report: RunReport) -> Result<Redelivery> {
    let factory = &batch.runner.unattended;
    let _lease = batch.runner.lease(&entry.spec.id)?;
    let begun = Publication::of(&factory.project, entry.spec.id.as_str());
    let Some(mut publication) = begun.filter(|begun| begun.is_unsettled() || begun.set_aside) else {
        return Ok(if entry.state == State::Review { Redelivery::PublishAgain } else { Redelivery::Nothing });
    };
    let report = match publishing::settle(factory, &mut publication) {
        Ok(PublicationStatus::NotPublished) => return Ok(Redelivery::PublishAgain),
        Ok(PublicationStatus::Published | PublicationStatus::Merged) => report.published_as(publication),
        Ok(_) => return Ok(Redelivery::Nothing),
        Err(error) => report.failed_afterwards(error),
    };
    Ok(Redelivery::Ended(Box::new(report)))
}

fn resume_accepting(batch: &Batch<'_>, entry: &Entry, report: RunReport) -> Result<Redelivery> {
    let needs_no_person =
        report.outcome == RunOutcome::Proven && report.flags.is_empty() && entry.spec.risk == Risk::Low;
    if !needs_no_person || !matches!(entry.state, State::Review | State::Archive) {
        return Ok(Redelivery::Nothing);
    }
    let runner = batch.runner;
    let isolation = batch.request.options.isolation;
    let how = AcceptOptions { request: &Request::default(), through: false, isolation };
    let report = match accept::accept(&runner.unattended, entry.spec.id.as_str(), &how, runner.observe, &mut |_| {}) {
        Ok(accepted) => report.accepted_as(accepted.last),
        Err(error) if error.code == Code::Running => return Err(error),
        Err(error) => report.failed_afterwards(error),
    };
    Ok(Redelivery::Ended(Box::new(report)))
}
