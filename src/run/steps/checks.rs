//! Runs checks on a commit, in a clean and sandboxed checkout.

use super::context::RunContext;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::config::policy::Purpose;
use crate::proof::{CheckRunner, Place, Receipt, SigningKey, Subject, Suite};
use crate::run::checkouts::{Role, RunEnvironment, SandboxedCheckout};
use crate::run::planning::plan::Plan;
use crate::spec::Check;

pub fn run(
    context: &RunContext<'_>,
    plan: &Plan,
    role: Role,
    commit: &CommitId,
    checks: &[Check],
) -> Result<Vec<Receipt>> {
    if checks.is_empty() {
        return Ok(Vec::new());
    }
    let environment = context.environment;
    let mut checkout = context.checkout(role);
    context.load(&mut checkout, commit)?;
    let tree = environment.project.code_tree(&environment.repository, commit)?;
    let subject = Subject::of(plan.spec(), &tree);
    let starting = &mut |check: &Check| context.progress.running(&check.run);
    let receipts = run_in(&checkout, environment, context.key, subject, &plan.suite, checks, starting)?;
    for receipt in &receipts {
        context.progress.log(&receipt.report(usize::MAX));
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

/// Runs checks in a checkout that has been loaded.
pub fn run_in(
    checkout: &SandboxedCheckout<'_>,
    environment: &RunEnvironment,
    key: &SigningKey,
    subject: Subject,
    suite: &Suite,
    checks: &[Check],
    starting: &mut dyn FnMut(&Check),
) -> Result<Vec<Receipt>> {
    with_runner(checkout, environment, key, subject, |runner| runner.run_all(suite, checks, starting))
}

pub fn with_runner<T>(
    checkout: &SandboxedCheckout<'_>,
    environment: &RunEnvironment,
    key: &SigningKey,
    subject: Subject,
    run: impl FnOnce(&CheckRunner<'_>) -> T,
) -> T {
    run(&CheckRunner {
        directory: &checkout.directory(),
        subject,
        key,
        default_timeout: environment.settings.check_timeout.0,
        place: Place::Isolated,
        launch: &|job| checkout.confine(job, Purpose::Checks),
        variable: &|name| checkout.variables(Purpose::Checks).remove(name),
    })
}
