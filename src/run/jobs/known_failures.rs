//! `baseline`: records the tests that fail on HEAD, so that only new failures count.

use std::collections::BTreeSet;

use super::head_checks;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::engine::Actor;
use crate::factory::Factory;
use crate::proof::{KnownFailures, Outcome, Suite};
use crate::run::checkouts::Isolation;
use crate::run::status::progress::Observer;
use crate::run::steps::runner::Runner;

/// Runs the regression checks on HEAD, and records each test that fails twice. Returns their names.
pub fn record_known_failures(
    factory: &Factory,
    isolation: Isolation,
    observe: Observer<'_>,
) -> Result<BTreeSet<String>> {
    if factory.caller.actor != Actor::Human {
        return Err(Error::refused(Code::Actor, "only a human may excuse a failing test")
            .hint("ask a person to run `loop-factory baseline`"));
    }
    let checks = &factory.settings.regression.0;
    if checks.is_empty() {
        return Err(Error::usage(Code::NoRegression, "there is no regression check")
            .hint("add `regression = [\"...\"]` to factory/factory.toml"));
    }
    let runner = Runner::open(factory, isolation, observe)?;
    let mut tests = BTreeSet::new();
    for receipt in head_checks::run(&runner, &Suite::default(), checks)? {
        if receipt.passed() {
            continue;
        }
        if receipt.outcome != Outcome::Failed || !receipt.test_report.names_every_failure() {
            return Err(Error::failed(
                Code::UnnamedFailures,
                format!("cannot tell which tests fail\n{}", receipt.report(12)),
            )
            .hint("have the check write JUnit XML, and name the file: `{ run = \"...\", junit = \"report.xml\" }`"));
        }
        tests.extend(receipt.test_report.failures);
    }
    KnownFailures::save(&factory.project, tests.clone())?;
    Ok(tests)
}
