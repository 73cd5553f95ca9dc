//! The base's own health: every check runs there before any agent is paid.

use std::collections::BTreeSet;

use super::checks;
use super::context::RunContext;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::proof::{Outcome, Receipt, Suite, unrunnable};
use crate::run::checkouts::Role;
use crate::run::planning::plan::Plan;
use crate::spec;

const REHEARSE: &str = "if it passes in your own checkout, run `loop-factory doctor --rehearse`";

/// Sets the project up and builds it, unless there is a warm copy.
pub fn warm_up(context: &RunContext<'_>, plan: &Plan, base: &CommitId) -> Result<()> {
    let Some(origin) = context.warmth.cold_origin(context.environment) else { return Ok(()) };
    context.progress.phase("setting up and checking the base");
    let site = checks::site(context, plan);
    if origin == base { site.warm_up() } else { site.try_to_warm_up() }
}

/// Fails on a check that cannot run, and on a red regression check that the spec is not there to mend.
pub fn require_healthy(context: &RunContext<'_>, plan: &Plan, base: &CommitId) -> Result<()> {
    let suite = &plan.suite;
    if suite.checks().is_empty() {
        return Ok(());
    }
    context.progress.phase("checking the base");
    let receipts = checks::run(context, plan, Role::Base, base, &suite.checks())?;
    let (own, _) = receipts.split_at(suite.own.len().min(receipts.len()));
    for receipt in &receipts {
        if let Some(fault) = unrunnable::fault_of(receipt, &context.environment.repository.root) {
            return Err(
                Error::refused(Code::BaseRed, format!("a check cannot run\n{}", receipt.report(12))).hint(fault)
            );
        }
    }

    let own_reds: Vec<&Receipt> = own.iter().filter(|receipt| !receipt.passed()).collect();
    let is_regression = |receipt: &&Receipt| suite.regression.iter().any(|check| check.run == receipt.run);
    for red in receipts.iter().filter(is_regression).filter(|receipt| !receipt.passed()) {
        let hint = if !is_the_spec_s(red, &own_reds, suite) {
            let known = "or record what fails today with `loop-factory baseline`, so that only new failures count";
            match red.outcome {
                Outcome::Failed if red.test_report.names_every_failure() => {
                    format!("{REHEARSE}; otherwise mend it, {known}")
                }
                _ => format!("{REHEARSE}; otherwise mend it"),
            }
        } else if let Some(name) =
            unrunnable::lacked_by(red).filter(|name| !is_to_be_written(context, plan, base, name))
        {
            format!("have `setup` install `{name}`, or if the agent is to write it, name it in the spec")
        } else {
            continue;
        };
        let why = format!("a regression check is red before any change\n{}", red.report(12));
        return Err(Error::refused(Code::BaseRed, why).hint(hint));
    }
    Ok(())
}

/// Whether the spec's own checks fail in the same way.
fn is_the_spec_s(red: &Receipt, own_reds: &[&Receipt], suite: &Suite) -> bool {
    let report = &red.test_report;
    let own_failures = own_reds.iter().flat_map(|own| &own.test_report.failures);
    let expected: BTreeSet<String> = own_failures.cloned().chain(suite.known_among(report)).collect();
    if report.names_every_failure() {
        return report.failures.is_subset(&expected);
    }
    // The output does not say which tests failed.
    let spec_runs_it_too = suite.own.iter().any(|check| Suite::same_tests(&check.run, &red.run));
    spec_runs_it_too || (report.unfinished > 0 && own_reds.iter().any(|own| own.test_report.unfinished > 0))
}

/// Whether the spec speaks of a missing module or program, or it would be a part of one that the project has.
fn is_to_be_written(context: &RunContext<'_>, plan: &Plan, base: &CommitId, name: &str) -> bool {
    let environment = context.environment;
    let package = name.split('.').next().unwrap_or(name);
    let is_the_project_s = ["", "src/", "lib/"].iter().any(|folder| {
        name.contains('.')
            && environment.repository.has_path(base, &environment.prefix.join(&format!("{folder}{package}")))
    });
    let checks = plan.suite.own.iter().map(|check| &check.run).filter(|run| !run.split(' ').any(|word| word == name));
    let words = checks.chain([&plan.spec().title]).map(|text| text.to_lowercase());
    is_the_project_s
        || words
            .chain([spec::body_of(&plan.text.with_lf()).to_lowercase()])
            .any(|text| text.contains(&package.to_lowercase()))
}
