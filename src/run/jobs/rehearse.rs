//! A rehearsal: set-up and checks in the sandbox, with no agent.

use std::collections::BTreeSet;

use super::head_checks;
use super::missing_grants::missing_grants;
use crate::base::code::Code;
use crate::base::error::Result;
use crate::config::policy::Purpose;
use crate::factory::Factory;
use crate::proof::{Outcome, Receipt, Suite};
use crate::run::checkouts::{Isolation, RunEnvironment};
use crate::run::status::progress::Observer;
use crate::run::steps::runner::Runner;
use crate::spec::Check;
use crate::store::queue::Queue;

/// One command that was rehearsed.
pub struct Rehearsed {
    pub command: String,
    /// How it ended, if not well.
    pub fault: Option<String>,
    /// It is a spec's own check, which should be red until the work is done.
    pub may_be_red: bool,
    /// The grants that its failure points to.
    pub missing: BTreeSet<String>,
}

pub fn rehearse(factory: &Factory, isolation: Isolation, observe: Observer<'_>) -> Result<Vec<Rehearsed>> {
    let runner = Runner::open(factory, isolation, observe)?;
    let environment = &runner.environment;
    let suite = Suite::of(None, &factory.settings, &factory.project)?;
    let mut checks = suite.regression.clone();
    for check in Queue::load(&factory.project).open().iter().flat_map(|entry| entry.spec.verification.checks()) {
        if checks.iter().all(|other| other.run != check.run) {
            checks.push(Check { needs: Vec::new(), ..check.clone() });
        }
    }
    let (receipts, setup_fault) = match head_checks::run(&runner, &suite, &checks) {
        Ok(receipts) => (receipts, None),
        Err(error) if error.code == Code::SetupFailed => (Vec::new(), Some(error.message)),
        Err(error) => return Err(error),
    };
    let mut rehearsed = Vec::new();
    if let Some(command) = &environment.setup {
        let missing = missing_grants(environment, Purpose::Setup, setup_fault.as_deref().unwrap_or_default());
        rehearsed.push(Rehearsed { command: command.clone(), fault: setup_fault, may_be_red: false, missing });
    }
    for (place, receipt) in receipts.iter().enumerate() {
        rehearsed.push(of_check(environment, receipt, place >= suite.regression.len()));
    }
    Ok(rehearsed)
}

fn of_check(environment: &RunEnvironment, receipt: &Receipt, belongs_to_a_spec: bool) -> Rehearsed {
    let mut rehearsed = Rehearsed {
        command: receipt.run.clone(),
        fault: None,
        may_be_red: belongs_to_a_spec && receipt.outcome != Outcome::TimedOut,
        missing: BTreeSet::new(),
    };
    if !receipt.passed() {
        rehearsed.fault = Some(receipt.report(6).trim_start().to_owned());
        rehearsed.missing =
            missing_grants(environment, Purpose::Checks, &format!("{}\n{}", receipt.run, receipt.output));
    }
    rehearsed
}
