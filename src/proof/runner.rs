//! The one check runner.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::check_line::CheckLine;
use super::reading::{Read, Reading};
use super::results::hooks::RESULTS_VARIABLE;
use super::results::{MAX_TESTS, Request, Site, junit};
use super::{KnownFailures, Outcome, Place, Receipt, SigningKey, Subject, Suite, TestReport};
use crate::base::error::Result;
use crate::base::shell;
use crate::host::process::{Ending, Job};
use crate::host::stream::Lines;
use crate::host::{clock, fs, mask, process, supervisor};
use crate::spec::Check;

pub struct CheckRunner<'a> {
    pub directory: &'a Path,
    pub subject: Subject,
    pub key: &'a SigningKey,
    pub default_timeout: Duration,
    pub place: Place,
    /// Puts a job into its sandbox, if it has one.
    pub launch: &'a dyn Fn(Job) -> Result<Job>,
    /// The value that a variable has there, before a job's own.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

/// A check's process, once it has ended.
struct Finished {
    ending: Ending<Infallible>,
    duration: Duration,
    read: Read,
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
        let line = CheckLine::new(&check.run);
        let Finished { ending, duration, mut read } = self.execute(check, &line)?;
        // Before the receipt is signed.
        let masked = |text: &str| mask::stored_with(text, self.directory, ".");
        read.report.mask_failures(&masked);

        receipt.duration_ms = duration.as_millis() as u64;
        if let Ending::Exited(code) = ending {
            receipt.exit_code = Some(code);
        }
        let mut notes = Vec::new();
        receipt.outcome = match ending {
            Ending::Exited(0) if !read.shows_failure || line.expects_failure() => Outcome::Passed,
            Ending::Exited(126 | 127) => Outcome::Missing,
            Ending::Exited(_) => match suite.excused_for(check) {
                Some(known) if is_excused(&read.report, known, &line, &mut notes) => Outcome::KnownFailures,
                _ => Outcome::Failed,
            },
            Ending::TimedOut => Outcome::TimedOut,
        };
        if read.report.is_past_limit() {
            notes.push(format!("the results are unknown: there are more than those of {MAX_TESTS} tests"));
        }
        if !receipt.passed() {
            let notes: String = notes.iter().map(|note| format!("\nloop-factory: {note}")).collect();
            receipt.output = masked(&format!("{}{notes}", read.output.trim_matches('\n').trim_end()));
        }
        receipt.test_report = read.report;
        Ok(receipt)
    }

    fn job_for(&self, check: &Check) -> Job {
        let time_limit = check.timeout.map_or(self.default_timeout, |limit| limit.0);
        let mut job = Job::new(process::shell(&shell::strict(&check.run)), self.directory, time_limit);
        job.env.clone_from(&check.env);
        job.joins_streams = true;
        if let Ok(binary) = supervisor::own_file() {
            job.env.insert("LOOP_FACTORY_BINARY".into(), binary.display().to_string());
        }
        job
    }

    /// Runs a check to its end, and reads its output as it comes.
    fn execute(&self, check: &Check, line: &CheckLine<'_>) -> Result<Finished> {
        let scratch = fs::temp_dir("loop-factory-results-")?;
        let site = Site::new(self.directory, scratch.path());
        let mut job = self.job_for(check);
        match &check.junit {
            Some(junit) => drop(fs::clear_path(self.directory, junit.as_str())?),
            None => job.env.append(&mut self.ask_runners(check, line, &site)?),
        }
        let mut reading = Reading::new(&site, &line.runners());
        let mut lines = Lines::default();
        let started = Instant::now();
        let ending = process::run::<Infallible>((self.launch)(job)?, |output| {
            lines.push(output.bytes(), |line| reading.read(line));
            ControlFlow::Continue(())
        })?;
        let duration = started.elapsed();
        lines.finish(|line| reading.read(line));
        let mut read = reading.finish();
        if let Some(junit) = &check.junit {
            read.report = self.take_junit(junit.as_str())?;
            read.shows_failure = read.report.failed > 0;
        }
        Ok(Finished { ending, duration, read })
    }

    /// The variables that have a check's runners report every test.
    fn ask_runners(&self, check: &Check, line: &CheckLine<'_>, site: &Site) -> Result<BTreeMap<String, String>> {
        let inherited = |name: &str| check.env.get(name).cloned().or_else(|| (self.variable)(name));
        let mut request = Request::new(site, line.reads_output(), &inherited);
        for runner in line.runners() {
            runner.ask(&mut request)?;
        }
        let mut variables = request.into_variables();
        variables.insert(RESULTS_VARIABLE.to_owned(), site.scratch.to_string_lossy().into_owned());
        Ok(variables)
    }

    /// Reads and removes the report that a check wrote. One that is missing or malformed names no test.
    fn take_junit(&self, path: &str) -> Result<TestReport> {
        let xml = fs::read_nofollow(self.directory, path, junit::MAX_BYTES);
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

/// Whether known failures are all that is wrong with a red check. `notes` gets any reason that its output does not give.
fn is_excused(report: &TestReport, known: &KnownFailures, line: &CheckLine<'_>, notes: &mut Vec<String>) -> bool {
    let known = known.among(report);
    for name in &known.ambiguous {
        notes.push(format!(
            "the known failure `{name}` could mean more than one test, so it excuses none; run `loop-factory baseline`"
        ));
    }
    if !report.names_every_failure() || known.ids != report.failures {
        return false;
    }
    let Some(command) = line.left_unrun() else { return true };
    notes.push(format!("the failures are known, but they keep `{command}` from running; make that a check of its own"));
    false
}

/// One receipt for a red result and its second run. Only what failed both times has failed.
fn agreed(first: Receipt, mut second: Receipt) -> Receipt {
    second.test_report.agree_with(&first.test_report);
    if second.outcome != Outcome::Failed {
        return Receipt { flaky: true, ..second };
    }
    if first.test_report.names_every_failure() && second.test_report.names_every_failure() {
        let both = &first.test_report.failures & &second.test_report.failures;
        second.flaky = both.is_empty();
        if !both.is_empty() {
            second.test_report.failed = both.len() as u64;
            second.test_report.failures = both;
        }
    }
    second
}
