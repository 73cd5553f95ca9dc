//! The one check runner.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Outcome, Place, Receipt, SigningKey, Subject, Suite, TestReport};
use crate::base::error::Result;
use crate::host::mask::Mask;
use crate::host::process::{Ending, Job, Output};
use crate::host::stream::{Lines, Tail};
use crate::host::{clock, fs, process, supervisor};
use crate::spec::Check;

/// How much of a failed check's output goes into its receipt, which is a tracked file.
const KEPT_BYTES: usize = 4096;
const MAX_JUNIT_BYTES: u64 = 16 * fs::MIB;

pub struct CheckRunner<'a> {
    pub directory: &'a Path,
    pub subject: Subject,
    pub key: &'a SigningKey,
    pub default_timeout: Duration,
    pub mask: &'a Mask,
    pub place: Place,
    /// Puts a job into its sandbox, if it has one.
    pub launch: &'a dyn Fn(Job) -> Result<Job>,
}

impl CheckRunner<'_> {
    /// Runs each check whose needs passed, one at a time, since they share a folder.
    pub fn run_all(&self, suite: &Suite, checks: &[Check], starting: &mut dyn FnMut(&Check)) -> Result<Vec<Receipt>> {
        let mut receipts: Vec<Receipt> = Vec::new();
        for check in checks {
            let passed = |need: &String| receipts.iter().any(|receipt| receipt.check == *need && receipt.passed());
            let mut receipt = self.blank_receipt(check);
            if check.needs.iter().all(passed) {
                starting(check);
                receipt = self.run(suite, check)?;
            }
            // Nobody is watching an isolated check, so its red must be seen twice to decide anything.
            if receipt.outcome == Outcome::Failed && self.place == Place::Isolated {
                receipt = agreed(receipt, self.run(suite, check)?);
            }
            receipts.push(receipt.signed_by(self.key));
        }
        Ok(receipts)
    }

    fn run(&self, suite: &Suite, check: &Check) -> Result<Receipt> {
        let mut receipt = self.blank_receipt(check);
        let time_limit = check.timeout.map_or(self.default_timeout, |limit| limit.0);
        let mut job = Job::new(process::shell(&check.run), self.directory, time_limit);
        job.env.clone_from(&check.env);
        if let Ok(binary) = supervisor::own_file() {
            job.env.insert("LOOP_FACTORY_BINARY".into(), binary.display().to_string());
        }
        if let Some(report) = &check.junit {
            fs::clear_path(self.directory, report.as_str())?;
        }
        let (mut tail, mut test_report) = (Tail::new(KEPT_BYTES), TestReport::default());
        let (mut stdout, mut stderr) = (Lines::default(), Lines::default());
        let started = Instant::now();
        let ending = process::run::<Infallible>((self.launch)(job)?, |output| {
            tail.push(output.bytes());
            let lines = if matches!(output, Output::Stderr(_)) { &mut stderr } else { &mut stdout };
            lines.push(output.bytes(), |line| test_report.read(line));
            ControlFlow::Continue(())
        })?;
        receipt.duration_ms = started.elapsed().as_millis() as u64;
        [stdout, stderr].iter_mut().for_each(|lines| lines.finish(|line| test_report.read(line)));
        if let Some(report) = &check.junit {
            let xml = fs::read_nofollow(self.directory, report.as_str(), MAX_JUNIT_BYTES);
            test_report = xml.and_then(|xml| TestReport::from_junit(&xml)).unwrap_or_default();
            fs::clear_path(self.directory, report.as_str())?;
        }
        let mut mask = self.mask.clone();
        mask.replace_path(self.directory, ".");
        test_report.failures = test_report.failures.iter().map(|name| mask.apply(name)).collect();

        let excused = suite.excused_for(check).filter(|_| test_report.names_every_failure());
        (receipt.outcome, receipt.exit_code) = match ending {
            Ending::Exited(0) => (Outcome::Passed, Some(0)),
            Ending::Exited(code @ (126 | 127)) => (Outcome::Missing, Some(code)),
            Ending::Exited(code) if excused.is_some_and(|known| test_report.failures.is_subset(known)) => {
                (Outcome::KnownFailures, Some(code))
            }
            Ending::Exited(code) => (Outcome::Failed, Some(code)),
            Ending::TimedOut => (Outcome::TimedOut, None),
        };
        if !receipt.passed() {
            receipt.output = mask.apply(tail.into_text().trim_matches('\n').trim_end());
        }
        Ok(Receipt { test_report, ..receipt })
    }

    fn blank_receipt(&self, check: &Check) -> Receipt {
        Receipt {
            version: 1,
            subject: self.subject.clone(),
            check: check.id.clone(),
            run: check.run.clone(),
            place: self.place,
            outcome: Outcome::Skipped,
            exit_code: None,
            started_at: clock::now(),
            duration_ms: 0,
            output: String::new(),
            test_report: TestReport::default(),
            flaky: false,
            signature: Default::default(),
        }
    }
}

/// One receipt for a red result and its second run. Only what failed both times has failed.
fn agreed(first: Receipt, second: Receipt) -> Receipt {
    if second.outcome != Outcome::Failed {
        return Receipt { flaky: true, ..second };
    }
    let mut receipt = second;
    if first.test_report.names_every_failure() && receipt.test_report.names_every_failure() {
        let both = &first.test_report.failures & &receipt.test_report.failures;
        receipt.flaky = both.is_empty();
        if !both.is_empty() {
            (receipt.test_report.failed, receipt.test_report.failures) = (both.len() as u64, both);
        }
    }
    receipt
}
