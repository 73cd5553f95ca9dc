//! Runs a spec's checks for a job.

use super::check_site::{CheckSite, Start};
use super::context::RunContext;
use super::linting;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::proof::{Receipt, judge};
use crate::run::checkouts::Role;
use crate::run::planning::plan::Plan;
use crate::spec::Check;

pub fn site<'a>(context: &'a RunContext<'a>, plan: &'a Plan) -> CheckSite<'a> {
    CheckSite {
        environment: context.environment,
        key: context.key,
        warmth: &context.warmth,
        known: context.known,
        spec: Some(plan.spec()),
        suite: &plan.suite,
        open: Box::new(|role| context.checkout(role)),
        running: Box::new(|command| context.progress.running(command)),
    }
}

pub fn run(
    context: &RunContext<'_>,
    plan: &Plan,
    role: Role,
    commit: &CommitId,
    checks: &[Check],
) -> Result<Vec<Receipt>> {
    run_from(Start::Afresh, context, plan, role, commit, checks)
}

pub fn run_from(
    start: Start,
    context: &RunContext<'_>,
    plan: &Plan,
    role: Role,
    commit: &CommitId,
    checks: &[Check],
) -> Result<Vec<Receipt>> {
    let receipts = site(context, plan).run(role, commit, checks, start)?;
    for receipt in &receipts {
        context.progress.log(&receipt.report(usize::MAX));
    }
    Ok(receipts)
}

/// Runs the linters and the pre-commit hook on the change from `base` to `commit`.
pub fn run_lint(context: &RunContext<'_>, plan: &Plan, base: &CommitId, commit: &CommitId) -> Result<Vec<Receipt>> {
    let receipts = linting::lint(&site(context, plan), base, commit)?;
    for receipt in &receipts {
        context.progress.log(&receipt.report(usize::MAX));
    }
    for warning in judge::excused_linters(&receipts) {
        context.progress.warn(&warning);
    }
    Ok(receipts)
}

/// Runs the held-out checks. What they print stays in the log, which no agent can read.
pub fn run_held_out(context: &RunContext<'_>, plan: &Plan, commit: &CommitId) -> Result<Vec<Receipt>> {
    let receipts = run(context, plan, Role::HeldOut, commit, &context.rules.held_out.checks)?;
    Ok(receipts.into_iter().map(|receipt| receipt.without_output(context.key)).collect())
}

/// Runs one of the spec's own checks, between two agents' steps. An id that only the judge knows passes here.
pub fn run_one(context: &RunContext<'_>, plan: &Plan, commit: &CommitId, id: &str) -> Result<Vec<Receipt>> {
    let checks: Vec<Check> = plan.suite.own.iter().filter(|check| check.id == id).cloned().collect();
    context.progress.phase("checks");
    run(context, plan, Role::Candidate, commit, &checks)
}
