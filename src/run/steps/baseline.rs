//! The base's own health: regression checks run there before any agent is paid.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::checks;
use super::context::RunContext;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::proof::{Outcome, Receipt, Suite};
use crate::run::checkouts::Role;
use crate::run::planning::plan::Plan;

/// The receipts of the regression checks on each base, so that specs which share a base share the result.
#[derive(Default)]
pub struct BaseHealth(Mutex<HashMap<CommitId, Vec<Receipt>>>);

impl BaseHealth {
    fn known(&self) -> MutexGuard<'_, HashMap<CommitId, Vec<Receipt>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs the regression checks on the base, unless they have run there.
    pub fn of(&self, context: &RunContext<'_>, plan: &Plan, base: &CommitId) -> Result<Vec<Receipt>> {
        if let Some(receipts) = self.known().get(base) {
            return Ok(receipts.clone());
        }
        if plan.suite.regression.is_empty() {
            return Ok(Vec::new());
        }
        context.progress.phase("checking the base");
        let receipts = checks::run(context, plan, Role::Base, base, &plan.suite.regression)?;
        self.known().insert(base.clone(), receipts.clone());
        Ok(receipts)
    }
}

/// Fails on a red regression check, unless the spec's own checks fail on the base in the same way.
pub fn require_healthy(context: &RunContext<'_>, plan: &Plan, base: &CommitId, health: &[Receipt]) -> Result<()> {
    let suite = &plan.suite;
    let unexpected: Vec<&Receipt> = health.iter().filter(|receipt| is_unexpected_red(receipt, suite)).collect();
    if unexpected.is_empty() {
        return Ok(());
    }
    let mut own_reds = checks::run(context, plan, Role::Base, base, &suite.own)?;
    own_reds.retain(|receipt| !receipt.passed());
    let Some(red) = unexpected.into_iter().find(|red| !is_explained(red, &own_reds, suite)) else { return Ok(()) };
    let hint = match red.outcome {
        Outcome::Failed => {
            "mend that, or record what fails today with `loop-factory baseline`, so that only new failures count"
        }
        _ => "run `loop-factory doctor --rehearse`",
    };
    let why = format!("a regression check is red before any change\n{}", red.report(12));
    Err(Error::refused(Code::BaseRed, why).hint(hint))
}

/// A red is expected where the spec runs the same tests, and the output does not say which of them failed.
fn is_unexpected_red(receipt: &Receipt, suite: &Suite) -> bool {
    let spec_runs_it_too = suite.own.iter().any(|check| Suite::same_tests(&check.run, &receipt.run));
    let is_expected = spec_runs_it_too && !receipt.test_report.names_every_failure();
    !receipt.passed() && !is_expected
}

fn is_explained(red: &Receipt, own_reds: &[Receipt], suite: &Suite) -> bool {
    if !red.test_report.names_every_failure() {
        return red.test_report.unfinished > 0 && own_reds.iter().any(|own| own.test_report.unfinished > 0);
    }
    let own_failures = own_reds.iter().flat_map(|own| &own.test_report.failures);
    let expected: BTreeSet<String> = own_failures.cloned().chain(suite.known_among(&red.test_report)).collect();
    red.test_report.failures.is_subset(&expected)
}
