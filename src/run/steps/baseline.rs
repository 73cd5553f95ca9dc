//! The base's own health: regression checks run there before any agent is paid.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::engine::Actor;
use crate::factory::Factory;
use crate::proof::{KnownFailures, Outcome, Receipt, Suite};
use crate::run::checkouts::{Isolation, Role};
use crate::run::execution::attempt::Attempt;
use crate::run::{Observer, Runner};

impl Attempt<'_> {
    /// The regression checks on the base. Specs that share a base share the result.
    fn base_health(&self) -> Result<Vec<Receipt>> {
        let (runner, checks) = (self.context.runner, &self.context.plan.suite.regression);
        let base = &self.candidate().base;
        let cache = || runner.base_health.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(receipts) = cache().get(base).cloned().or(checks.is_empty().then(Vec::new)) {
            return Ok(receipts);
        }
        self.context.phase("checking the base");
        let receipts = self.context.check(Role::Base, base, checks)?;
        cache().insert(base.clone(), receipts.clone());
        Ok(receipts)
    }

    /// The spec's own checks on the base, then the regression checks there.
    pub fn check_base(&self) -> Result<Vec<Receipt>> {
        let health = self.base_health()?;
        Ok([self.context.check(Role::Base, &self.candidate().base, &self.context.plan.suite.own)?, health].concat())
    }

    /// A red on the base is the spec's business only if the spec's own checks fail in the same way.
    pub fn require_healthy_base(&self) -> Result<()> {
        let health = self.base_health()?;
        let suite = &self.context.plan.suite;
        let is_unexpected = |receipt: &&Receipt| {
            !receipt.passed()
                && !suite.own.iter().any(|check| {
                    Suite::same_tests(&check.run, &receipt.run) && !receipt.test_report.names_every_failure()
                })
        };
        if self.journal.record.iterations > 0 || !health.iter().any(|receipt| is_unexpected(&receipt)) {
            return Ok(());
        }
        let own = self.context.check(Role::Base, &self.candidate().base, &suite.own)?;
        let own: Vec<&Receipt> = own.iter().filter(|receipt| !receipt.passed()).collect();
        let expected: BTreeSet<String> = own
            .iter()
            .flat_map(|receipt| &receipt.test_report.failures)
            .chain(suite.known_failures())
            .cloned()
            .collect();
        let is_explained = |red: &&Receipt| match red.test_report.names_every_failure() {
            true => red.test_report.failures.is_subset(&expected),
            false => red.test_report.unfinished > 0 && own.iter().any(|receipt| receipt.test_report.unfinished > 0),
        };
        let Some(red) = health.iter().filter(is_unexpected).find(|red| !is_explained(red)) else { return Ok(()) };
        let hint = match red.outcome {
            Outcome::Failed => {
                "mend that, or record what fails today with `loop-factory baseline`, so that only new failures count"
            }
            _ => "run `loop-factory doctor --rehearse`",
        };
        Err(Error::refused(Code::BaseRed, format!("a regression check is red before any change\n{}", red.report(12)))
            .hint(hint))
    }
}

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
    let receipts = Runner::open(factory, isolation, observe)?.check_head(&Suite::default(), checks)?;
    let red: Vec<&Receipt> = receipts.iter().filter(|receipt| !receipt.passed()).collect();
    if let Some(unread) =
        red.iter().find(|receipt| receipt.outcome != Outcome::Failed || !receipt.test_report.names_every_failure())
    {
        return Err(Error::failed(
            Code::UnnamedFailures,
            format!("cannot tell which tests fail\n{}", unread.report(12)),
        )
        .hint("have the check write JUnit XML, and name the file: `{ run = \"...\", junit = \"report.xml\" }`"));
    }
    let tests: BTreeSet<String> = red.iter().flat_map(|receipt| receipt.test_report.failures.clone()).collect();
    KnownFailures::save(&factory.project, tests.clone())?;
    Ok(tests)
}
