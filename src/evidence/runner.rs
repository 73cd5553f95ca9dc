//! The one check runner.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Mask, Outcome, Place, Receipt, SigningKey, Subject};
use crate::error::Result;
use crate::host::clock;
use crate::host::process::{self, Ending, Job, Tail};
use crate::spec::Check;

/// How much of a failed check's output goes into its receipt, which is a tracked file.
const KEPT_BYTES: usize = 4096;

pub struct CheckRunner<'a> {
    pub directory: &'a Path,
    pub subject: Subject,
    pub key: &'a SigningKey,
    pub default_timeout: Duration,
}

impl CheckRunner<'_> {
    /// Runs every check whose needs passed, one at a time, since they share a folder.
    pub fn run_all(&self, checks: &[Check], starting: &mut dyn FnMut(&Check)) -> Result<Vec<Receipt>> {
        let mut receipts: Vec<Receipt> = Vec::new();
        for check in checks {
            let passed = |need: &String| receipts.iter().any(|receipt| receipt.check == *need && receipt.passed());
            let mut receipt = self.blank_receipt(check);
            if check.needs.iter().all(passed) {
                starting(check);
                self.run(check, &mut receipt)?;
            }
            receipts.push(receipt.signed_by(self.key));
        }
        Ok(receipts)
    }

    fn run(&self, check: &Check, receipt: &mut Receipt) -> Result<()> {
        let time_limit = check.timeout.map_or(self.default_timeout, |limit| limit.0);
        let mut job = Job::new(process::shell(&check.run), self.directory, time_limit);
        job.env.clone_from(&check.env);
        let mut tail = Tail::new(KEPT_BYTES);
        let started = Instant::now();
        let ending = process::run::<Infallible>(job, |output| {
            tail.push(output.bytes());
            ControlFlow::Continue(())
        })?;
        receipt.duration_ms = started.elapsed().as_millis() as u64;
        (receipt.outcome, receipt.exit_code) = match ending {
            Ending::Exited(0) => (Outcome::Passed, Some(0)),
            Ending::Exited(code @ (126 | 127)) => (Outcome::Missing, Some(code)),
            Ending::Exited(code) => (Outcome::Failed, Some(code)),
            Ending::TimedOut => (Outcome::TimedOut, None),
        };
        if !receipt.passed() {
            let mut mask = Mask::from_environment();
            mask.replace_path(self.directory, ".");
            receipt.output = mask.apply(tail.into_text().trim_matches('\n').trim_end());
        }
        Ok(())
    }

    fn blank_receipt(&self, check: &Check) -> Receipt {
        Receipt {
            version: 1,
            subject: self.subject.clone(),
            check: check.id.clone(),
            run: check.run.clone(),
            place: Place::InPlace,
            outcome: Outcome::Skipped,
            exit_code: None,
            started_at: clock::now(),
            duration_ms: 0,
            output: String::new(),
            signature: Default::default(),
        }
    }
}
