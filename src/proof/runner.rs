//! The one check runner.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Outcome, Place, Receipt, SigningKey, Subject, Suite, TestReport};
use crate::base::error::Result;
use crate::base::shell;
use crate::host::process::{Ending, Job, Output};
use crate::host::stream::{Lines, Tail};
use crate::host::{clock, fs, mask, process, supervisor};
use crate::spec::Check;

/// How much of a failed check's output goes into its receipt, which is a tracked file.
const KEPT_BYTES: usize = 4096;
const MAX_JUNIT_BYTES: u64 = 16 * fs::MIB;

pub struct CheckRunner<'a> {
    pub directory: &'a Path,
    pub subject: Subject,
    pub key: &'a SigningKey,
    pub default_timeout: Duration,
    pub place: Place,
    /// Puts a job into its sandbox, if it has one.
    pub launch: &'a dyn Fn(Job) -> Result<Job>,
}

/// A check's process, once it has ended.
struct Finished {
    ending: Ending<Infallible>,
    duration: Duration,
    tail: Tail,
    test_report: TestReport,
}

impl CheckRunner<'_> {
    /// Runs each check whose needs passed, one at a time, since they share a folder.
    pub fn run_all(&self, suite: &Suite, checks: &[Check], starting: &mut dyn FnMut(&Check)) -> Result<Vec<Receipt>> {
        let mut receipts: Vec<Receipt> = Vec::new();
        for check in checks {
            let mut receipt = self.blank_receipt(check);
            if needs_passed(check, &receipts) {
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
        if let Some(junit) = &check.junit {
            fs::clear_path(self.directory, junit.as_str())?;
        }
        let Finished { ending, duration, tail, mut test_report } = self.execute(self.job_for(check))?;
        if let Some(junit) = &check.junit {
            test_report = self.take_junit(junit.as_str())?;
        }
        // Before the receipt is signed.
        let masked = |text: &str| mask::stored_with(text, self.directory, ".");
        test_report.failures = test_report.failures.iter().map(|name| masked(name)).collect();

        receipt.duration_ms = duration.as_millis() as u64;
        if let Ending::Exited(code) = ending {
            receipt.exit_code = Some(code);
        }
        receipt.outcome = outcome_of(ending, &test_report, suite.excused_for(check));
        if !receipt.passed() {
            receipt.output = masked(tail.into_text().trim_matches('\n').trim_end());
        }
        receipt.test_report = test_report;
        Ok(receipt)
    }

    fn job_for(&self, check: &Check) -> Job {
        let time_limit = check.timeout.map_or(self.default_timeout, |limit| limit.0);
        let mut job = Job::new(process::shell(&shell::strict(&check.run)), self.directory, time_limit);
        job.env.clone_from(&check.env);
        if let Ok(binary) = supervisor::own_file() {
            job.env.insert("LOOP_FACTORY_BINARY".into(), binary.display().to_string());
        }
        job
    }

    /// Runs a job to its end, and reads its output as it comes.
    fn execute(&self, job: Job) -> Result<Finished> {
        let mut tail = Tail::new(KEPT_BYTES);
        let mut test_report = TestReport::default();
        let mut stdout = Lines::default();
        let mut stderr = Lines::default();
        let started = Instant::now();
        let ending = process::run::<Infallible>((self.launch)(job)?, |output| {
            tail.push(output.bytes());
            let lines = if matches!(output, Output::Stderr(_)) { &mut stderr } else { &mut stdout };
            lines.push(output.bytes(), |line| test_report.read(line));
            ControlFlow::Continue(())
        })?;
        let duration = started.elapsed();
        stdout.finish(|line| test_report.read(line));
        stderr.finish(|line| test_report.read(line));
        Ok(Finished { ending, duration, tail, test_report })
    }

    /// Reads and removes the report that a check wrote. One that is missing or malformed names no test.
    fn take_junit(&self, path: &str) -> Result<TestReport> {
        let xml = fs::read_nofollow(self.directory, path, MAX_JUNIT_BYTES);
        let test_report = xml.and_then(|xml| TestReport::from_junit(&xml)).unwrap_or_default();
        fs::clear_path(self.directory, path)?;
        Ok(test_report)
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

/// Whether every check that this one needs has passed, going by the receipts so far.
pub fn needs_passed(check: &Check, receipts: &[Receipt]) -> bool {
    check.needs.iter().all(|need| receipts.iter().any(|receipt| receipt.check == *need && receipt.passed()))
}

fn outcome_of(ending: Ending<Infallible>, test_report: &TestReport, excused: Option<&BTreeSet<String>>) -> Outcome {
    let is_excused = |known| test_report.names_every_failure() && test_report.failures.is_subset(known);
    match ending {
        Ending::Exited(0) => Outcome::Passed,
        Ending::Exited(126 | 127) => Outcome::Missing,
        Ending::Exited(_) if excused.is_some_and(is_excused) => Outcome::KnownFailures,
        Ending::Exited(_) => Outcome::Failed,
        Ending::TimedOut => Outcome::TimedOut,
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
            receipt.test_report.failed = both.len() as u64;
            receipt.test_report.failures = both;
        }
    }
    receipt
}
