//! What follows a run's recorded end: its lessons are proposed, and its work is accepted, published or left.

use super::admit::Assignment;
use super::batch::Batch;
use super::machine::Ending;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::{Request, Shown, ShownWork};
use crate::run::acceptance::{accept, publish};
use crate::run::planning::plan::Plan;
use crate::run::publishing::Publisher;
use crate::run::status::advice;
use crate::run::status::journal::Journal;
use crate::run::status::report::{RunReport, review_hint};
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::store::memory::{Lesson, Memory};
use crate::store::record::{Publication, RunOutcome};

pub fn finish(
    batch: &Batch<'_>,
    context: &RunContext<'_>,
    assignment: &Assignment,
    journal: &Journal,
    ending: Ending,
) -> RunReport {
    let plan = &assignment.plan;
    let environment = context.environment;
    let memory = Memory { project: &environment.project, rules: &plan.memory };
    let mut report = RunReport::of(plan.id(), &journal.run_id, &journal.record, review_hint(plan.id()));
    let mut lessons = Vec::new();
    if !report.outcome.says_nothing_of_the_work() {
        // A lesson that cannot be stored costs no work.
        let base = &journal.record.candidate.base;
        lessons = memory.propose(&environment.repository, base, plan.id(), &journal.lessons).unwrap_or_default();
        report.lessons = lessons.iter().map(|lesson| lesson.id.clone()).collect();
    }
    let shown = Shown {
        mandate: assignment.mandate.clone(),
        branch: journal.began_on.clone(),
        work: ShownWork::Candidate(journal.record.candidate.commit.clone()),
    };
    match (ending, &batch.publisher) {
        (Ending::Stopped(error), Some(publisher)) if error.code == Code::ClaimLost => {
            give_way(publisher, report, error)
        }
        // The outcome is on record, and stands.
        (Ending::Stopped(error), _) if report.outcome.is_green() => report.failed_afterwards(error),
        (Ending::Stopped(error), _) => {
            if !RunOutcome::of(&error).says_nothing_of_the_work() {
                fail_claim(context);
            }
            // Work that only its reviewer could not judge is in review, and has that hint.
            let hint =
                if journal.record.is_green() { error.hint.clone() } else { advice::after(&error, plan.id(), journal) };
            report.ended_by(error.hint(hint))
        }
        (Ending::NothingToPublish, _) => {
            fail_claim(context);
            report.reason += ", so there is nothing to publish";
            report
        }
        (Ending::Publish, Some(publisher)) => {
            let published = publish::publish(publisher, &batch.runner.unattended, context, plan, shown, &report);
            after_publishing(published, publisher, context, &memory, &lessons, report)
        }
        (Ending::Accept, _) => accept_unattended(batch.runner, context, plan, shown, report),
        (Ending::LeftForPerson(why), _) => left_for_person(report, &why),
        (Ending::InReview, _) | (Ending::Publish, None) => report,
    }
}

/// Tells other runners that the spec needs a person, so that none pays for it again.
fn fail_claim(context: &RunContext<'_>) {
    if let Some(claim) = context.claim {
        claim.fail();
    }
}

/// Leaves the spec to the runner that has its claim now.
fn give_way(publisher: &Publisher<'_>, report: RunReport, lost: Error) -> RunReport {
    match publisher.give_way(&report.id) {
        Ok(()) => report.ended_by(lost),
        Err(error) => report.ended_by(error),
    }
}

fn after_publishing(
    published: Result<Publication>,
    publisher: &Publisher<'_>,
    context: &RunContext<'_>,
    memory: &Memory<'_>,
    lessons: &[Lesson],
    report: RunReport,
) -> RunReport {
    let publication = match published {
        Ok(publication) => publication,
        Err(error) if error.code == Code::ClaimLost => return give_way(publisher, report, error),
        Err(error) => return report.failed_afterwards(error),
    };
    let report = report.published_as(publication);
    match publisher.publish_lessons(memory, &context.id, &context.run_id, lessons) {
        Ok(()) => report,
        Err(error) => report.failed_afterwards(error),
    }
}

fn accept_unattended(
    runner: &Runner<'_>,
    context: &RunContext<'_>,
    plan: &Plan,
    shown: Shown,
    mut report: RunReport,
) -> RunReport {
    let request = Request { shown: Some(shown), ..Request::default() };
    match accept::accept_candidate(runner, &runner.unattended, plan, context.lease, &request) {
        Ok((archived, _)) => report.accepted_as(archived),
        Err(error) if matches!(error.code, Code::MayAccept | Code::DependenciesMet | Code::HumanOnly) => {
            left_for_person(report, &error.message)
        }
        Err(error) if error.code == Code::BranchSwitched => {
            report.hint = error.hint;
            left_for_person(report, &error.message)
        }
        Err(error) => {
            let hint = advice::after_failed_acceptance(&error, plan.id());
            report.failed_afterwards(error.hint(hint))
        }
    }
}

fn left_for_person(mut report: RunReport, why: &str) -> RunReport {
    report.reason += &format!("; left for a person: {why}");
    report
}
