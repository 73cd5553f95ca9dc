//! A rehearsal: set-up and checks in the sandbox, with no agent. A check that fails there is tried outside it too.

use std::collections::{BTreeMap, BTreeSet};

use super::head_checks;
use crate::base::code::Code;
use crate::base::error::Result;
use crate::config::policy::Purpose;
use crate::factory::Factory;
use crate::host::sandbox::Backend;
use crate::proof::{CheckRunner, Outcome, Receipt, Suite, unrunnable};
use crate::run::checkouts::missing_grants::{self, Missing, missing_grants, uncommitted_files};
use crate::run::checkouts::{Isolation, SandboxedCheckout};
use crate::run::status::progress::Observer;
use crate::run::steps::runner::Runner;
use crate::spec::Check;
use crate::store::queue::Queue;

/// The most runs that are spent on finding the variables that one check needs.
const MOST_TRIES: usize = 40;

/// One command that was rehearsed.
pub struct Rehearsed {
    pub command: String,
    pub ending: Rehearsal,
}

pub enum Rehearsal {
    Passed,
    /// It is a spec's own check, which should be red until the work is done.
    RedAsItShouldBe,
    Failed {
        fault: String,
        hint: String,
    },
}

pub fn rehearse(factory: &Factory, isolation: Isolation, observe: Observer<'_>) -> Result<Vec<Rehearsed>> {
    let runner = &Runner::open(factory, isolation, observe)?;
    let suite = &Suite::of(None, &factory.settings, &factory.project)?;
    let mut checks = suite.regression.clone();
    for check in Queue::load(&factory.project).open().iter().flat_map(|entry| entry.spec.verification.checks()) {
        if checks.iter().all(|other| other.run != check.run) {
            checks.push(Check { needs: Vec::new(), ..check.clone() });
        }
    }
    let done = head_checks::on_head(runner, |checkout, inside| {
        let set_up = checkout.set_up_line().map(|command| Rehearsed { command, ending: Rehearsal::Passed });
        let mut rehearsed = Vec::from_iter(set_up);
        // All of them first, since a run outside may leave what a later one needs.
        let receipts = inside.run_all(suite, &checks, &mut |check| head_checks::tell(runner, &check.run))?;
        let stage = Stage { runner, suite, checkout, inside };
        for (place, (check, receipt)) in checks.iter().zip(&receipts).enumerate() {
            let ending = stage.explain(check, receipt, place >= suite.regression.len())?;
            rehearsed.push(Rehearsed { command: check.run.clone(), ending });
        }
        Ok(rehearsed)
    });
    match done {
        // It is never tried outside, where it would install into the user's own environment.
        Err(error) if error.code == Code::SetupFailed => Ok(vec![Rehearsed {
            command: runner.environment.setup.clone().unwrap_or_default(),
            ending: Rehearsal::Failed { fault: error.message, hint: error.hint },
        }]),
        done => done,
    }
}

struct Stage<'a> {
    runner: &'a Runner<'a>,
    suite: &'a Suite,
    checkout: &'a SandboxedCheckout<'a>,
    inside: &'a CheckRunner<'a>,
}

impl Stage<'_> {
    fn explain(&self, check: &Check, receipt: &Receipt, belongs_to_a_spec: bool) -> Result<Rehearsal> {
        let unrunnable = unrunnable::fault_of(receipt, &self.runner.environment.repository.root);
        if receipt.passed() && unrunnable.is_none() {
            return Ok(Rehearsal::Passed);
        }
        let fault = receipt.report(6).trim_start().to_owned();
        if let Some(hint) = unrunnable::leaves_its_checkout(&receipt.run, &self.runner.environment.repository.root) {
            return Ok(Rehearsal::Failed { fault, hint });
        }
        let may_be_red = belongs_to_a_spec && receipt.outcome != Outcome::TimedOut && unrunnable.is_none();
        let suspected = self.suspected(receipt);
        let mut missing = uncommitted_files(&self.runner.environment, &said_by(receipt));
        if !may_be_red || !suspected.is_empty() {
            let outside = self.try_outside(check)?;
            if outside.passed() {
                let fault = format!("it passes outside the sandbox, and fails inside: {fault}");
                return Ok(Rehearsal::Failed { fault, hint: self.way_in(check, suspected)? });
            }
            // What it also says outside is no sign of the sandbox.
            missing.extend(&suspected - &self.suspected(&outside));
        }
        let hint = match missing_grants::advice(&missing).or(unrunnable) {
            Some(hint) => hint,
            None if may_be_red => return Ok(Rehearsal::RedAsItShouldBe),
            None => format!("it fails outside the sandbox too; {}", way_to_mend(receipt)),
        };
        Ok(Rehearsal::Failed { fault, hint })
    }

    fn suspected(&self, receipt: &Receipt) -> BTreeSet<Missing> {
        missing_grants(&self.runner.environment, Purpose::Checks, &said_by(receipt))
    }

    /// In the same checkout, with the rights that `verify` has.
    fn try_outside(&self, check: &Check) -> Result<Receipt> {
        head_checks::tell(self.runner, &format!("{} (outside the sandbox)", check.run));
        let outside = CheckRunner {
            subject: self.inside.subject.clone(),
            launch: &|job| Ok(self.checkout.set_free(job)),
            variable: &|name| self.checkout.users_variables().remove(name),
            ..*self.inside
        };
        outside.try_out(self.suite, check)
    }

    /// The hint for a check that passes only outside.
    fn way_in(&self, check: &Check, suspected: BTreeSet<Missing>) -> Result<String> {
        let missing = match self.needed_variables(check)? {
            Some(names) if names.is_empty() => {
                return Ok("it passed inside when it was run again, so it may be flaky".into());
            }
            Some(names) => names.iter().map(|name| Missing::variable(Purpose::Checks, name)).collect(),
            None => suspected,
        };
        let other_way = match self.runner.environment.sandbox.backend {
            Backend::Landlock => ", or use bubblewrap, which has fewer limits",
            _ => "",
        };
        let unnamed = format!(
            "its output names no path or port that could be granted; have it write only below `$TMPDIR`, and print what it cannot open or reach{other_way}"
        );
        Ok(missing_grants::advice(&missing).unwrap_or(unnamed))
    }

    /// The fewest of the user's variables with which it passes inside. `None` if it fails with all of them.
    fn needed_variables(&self, check: &Check) -> Result<Option<Vec<String>>> {
        let given = self.checkout.variables(Purpose::Checks);
        let mut needed = Vec::from_iter(self.checkout.users_variables());
        // Those that name the user's own folders would only lead to hidden ones.
        needed.retain(|(name, _)| !given.contains_key(name) && name != "TMPDIR" && !name.starts_with("XDG_"));
        let passes_with = |variables: &[(String, String)]| {
            let env: BTreeMap<_, _> = variables.iter().cloned().chain(check.env.clone()).collect();
            self.inside.try_out(self.suite, &Check { env, ..check.clone() }).map(|receipt| receipt.passed())
        };
        if !passes_with(&needed)? {
            return Ok(None);
        }
        // Drops ever smaller runs of them, for as long as it still passes.
        let (mut length, mut start) = (needed.len().div_ceil(2), 0);
        for _ in 0..MOST_TRIES {
            if start >= needed.len() && length <= 1 {
                return Ok(Some(needed.into_iter().map(|(name, _)| name).collect()));
            }
            if start >= needed.len() {
                (length, start) = (length.div_ceil(2), 0);
            }
            let fewer = [&needed[..start], &needed[needed.len().min(start + length)..]].concat();
            if passes_with(&fewer)? { needed = fewer } else { start += length }
        }
        Ok(None)
    }
}

fn said_by(receipt: &Receipt) -> String {
    format!("{}\n{}", receipt.run, receipt.output)
}

fn way_to_mend(receipt: &Receipt) -> String {
    match unrunnable::lacked_by(receipt) {
        Some(name) => format!("have `setup` install `{name}`"),
        None if receipt.test_report.names_every_failure() => {
            "mend it, or record failing tests with `loop-factory baseline`".into()
        }
        None => "mend it".into(),
    }
}
