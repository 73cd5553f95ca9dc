//! The one check runner.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::check_line::{CheckLine, Unrun};
use super::reading::{Read, Reading};
use super::results::hooks::RESULTS_VARIABLE;
use super::results::{Focus, MAX_TESTS, Request, Site, junit};
use super::{
    KnownFailures, Outcome, Place, Receipt, SigningKey, Subject, Suite, TestReport, check_steps, focus, git_hook,
};
use crate::base::error::Result;
use crate::base::shell;
use crate::host::process::{Ending, Job};
use crate::host::stream::Lines;
use crate::host::{clock, fs, mask, process, supervisor};
use crate::spec::Check;

const MAX_NOTES: usize = 5;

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

/// Less than all that a check would do.
#[derive(Clone, Copy)]
enum Asking<'a> {
    Only(&'a Focus<'a>),
    /// And with no linter.
    OnProbe(&'a Focus<'a>),
}

/// A check's process, once it has ended.
struct Finished {
    /// Before any failure is excused.
    outcome: Outcome,
    exit_code: Option<i32>,
    duration: Duration,
    read: Read,
    unrun: Option<Unrun>,
}

impl Finished {
    /// Adds the factory's own words to the output.
    fn note(&mut self, note: &str) {
        self.read.output = format!("{}\nloop-factory: {note}", self.read.output.trim_end());
    }

    /// Whether it names all its failures, and each is known.
    fn has_only(&mut self, known: &KnownFailures) -> bool {
        let known = known.among(&self.read.report);
        for name in known.ambiguous.iter().take(MAX_NOTES) {
            self.note(&format!("the known failure `{name}` could mean more than one test, so it excuses none; run `loop-factory baseline`"));
        }
        self.read.report.names_every_failure() && known.ids == self.read.report.failures
    }
}

impl CheckRunner<'_> {
    /// Runs each check whose needs passed, one at a time, since they share a folder.
    pub fn run_all(&self, suite: &Suite, checks: &[Check], starting: &mut dyn FnMut(&Check)) -> Result<Vec<Receipt>> {
        let mut receipts: Vec<Receipt> = Vec::new();
        for check in checks {
            let mut receipt = self.blank_receipt(check);
            if needs_passed(check, &receipts) {
                starting(check);
                receipt = self.run(suite, check, None)?;
            }
            // Nobody is watching an isolated check, so its red must be seen twice to decide anything.
            if receipt.outcome == Outcome::Failed && self.place == Place::Isolated {
                receipt = self.confirmed(suite, check, receipt)?;
            }
            receipts.push(receipt.signed_by(self.key));
        }
        Ok(receipts)
    }

    /// Runs a red check again: only its failed tests, if those are named and all fail again.
    fn confirmed(&self, suite: &Suite, check: &Check, first: Receipt) -> Result<Receipt> {
        if first.test_report.names_every_failure() {
            let failures = Vec::from_iter(first.test_report.failures.iter().cloned());
            let again = self.run(suite, check, Some(Asking::Only(&focus::on(&failures, false))))?;
            if again.outcome == Outcome::Failed && first.test_report.failures.is_subset(&again.test_report.failures) {
                return Ok(first);
            }
            // Otherwise a test may only need the others to run before it.
            if again.test_report.ran == first.test_report.ran {
                return Ok(agreed(first, again));
            }
        }
        Ok(agreed(first, self.run(suite, check, None)?))
    }

    /// Runs a check once, to learn why it fails. Its receipt is not signed.
    pub fn try_out(&self, suite: &Suite, check: &Check) -> Result<Receipt> {
        self.run(suite, check, None)
    }

    /// Runs a check once, on code that was broken on purpose. Its receipt is not signed, and so is no evidence.
    pub fn run_on_probe(&self, check: &Check, focus: &Focus<'_>) -> Result<Receipt> {
        let check = &Check { run: focus::without_linters(&check.run, self.directory), ..check.clone() };
        let Finished { outcome, exit_code, duration, read, .. } = self.execute(check, Some(Asking::OnProbe(focus)))?;
        let duration_ms = duration.as_millis() as u64;
        Ok(Receipt { outcome, exit_code, duration_ms, test_report: read.report, ..self.blank_receipt(check) })
    }

    fn run(&self, suite: &Suite, check: &Check, asking: Option<Asking<'_>>) -> Result<Receipt> {
        let blank = self.blank_receipt(check);
        let mut finished = self.execute(check, asking)?;
        let mut outcome = finished.outcome;
        if outcome == Outcome::Failed
            && let Some(known) = suite.excused_for(check)
            && self.is_excused(&mut finished, check, known)?
        {
            outcome = Outcome::KnownFailures;
        }
        let mut receipt = Receipt {
            outcome,
            exit_code: finished.exit_code,
            duration_ms: finished.duration.as_millis() as u64,
            test_report: finished.read.report,
            ..blank
        };
        if !receipt.passed() {
            receipt.output = self.masked(finished.read.output.trim_matches('\n').trim_end());
        }
        Ok(receipt)
    }

    /// Whether known failures are all that is wrong with a red check. If they kept the rest of its line from running,
    /// it runs once more, to the end, and `finished` becomes that run.
    fn is_excused(&self, finished: &mut Finished, check: &Check, known: &KnownFailures) -> Result<bool> {
        if !finished.has_only(known) {
            return Ok(false);
        }
        let Some(Unrun { what, going_on }) = finished.unrun.take() else { return Ok(true) };
        let Some(line) = going_on else {
            finished.note(&format!(
                "the failures are known, but they keep {what} from running; make that a check of its own"
            ));
            return Ok(false);
        };
        let again = self.execute(&Check { run: line, ..check.clone() }, None)?;
        finished.duration += again.duration;
        finished.read = again.read;
        if again.exit_code != Some(0) {
            finished.note("the line was run on past its known failures, and failed further on");
            return Ok(false);
        }
        Ok(finished.has_only(known))
    }

    /// Before a receipt is signed.
    fn masked(&self, text: &str) -> String {
        mask::stored_with(text, self.directory, ".")
    }

    fn job_for(&self, check: &Check) -> Job {
        let time_limit = check.timeout.map_or(self.default_timeout, |limit| limit.0);
        let script = match &check.hook {
            Some(call) => git_hook::script(&check.run, call),
            None => shell::strict(&check.run),
        };
        let mut job = Job::new(process::shell(&script), self.directory, time_limit);
        job.env.clone_from(&check.env);
        job.joins_streams = true;
        if let Ok(binary) = supervisor::own_file() {
            job.env.insert("LOOP_FACTORY_BINARY".into(), binary.display().to_string());
        }
        job
    }

    /// Runs a check to its end, and reads its output as it comes.
    fn execute(&self, check: &Check, asking: Option<Asking<'_>>) -> Result<Finished> {
        let line = CheckLine::new(&check.run).with_steps(check_steps::steps_of(&check.run, self.directory));
        let scratch = fs::temp_dir("loop-factory-results-")?;
        let site = Site::new(self.directory, scratch.path());
        let mut job = self.job_for(check);
        match &check.junit {
            Some(junit) => drop(fs::clear_path(self.directory, junit.as_str())?),
            None if !line.may_run_tests() => {}
            None => job.env.append(&mut self.ask_runners(check, &line, &site, asking)?),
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
        let mut read = reading.finish(line.reads_output());
        if let Some(junit) = &check.junit {
            read.report = self.take_junit(junit.as_str())?;
            read.shows_failure = read.report.has_red();
        }
        read.report.mask_failures(&|id| self.masked(id));
        let (outcome, exit_code) = match ending {
            Ending::Exited(0) if !read.shows_failure || line.expects_failure() => (Outcome::Passed, Some(0)),
            Ending::Exited(code @ (126 | 127)) => (Outcome::Missing, Some(code)),
            Ending::Exited(code) => (Outcome::Failed, Some(code)),
            Ending::TimedOut => (Outcome::TimedOut, None),
        };
        let unrun = if exit_code == Some(0) { None } else { line.left_unrun(&read.failed_runners) };
        let mut finished = Finished { outcome, exit_code, duration, read, unrun };
        if finished.read.report.is_past_limit() {
            finished.note(&format!("the results are unknown, since they are past the limit of {MAX_TESTS} tests"));
        }
        Ok(finished)
    }

    /// The variables that have a check's runners report every test.
    fn ask_runners(
        &self,
        check: &Check,
        line: &CheckLine<'_>,
        site: &Site,
        asking: Option<Asking<'_>>,
    ) -> Result<BTreeMap<String, String>> {
        let inherited = |name: &str| check.env.get(name).cloned().or_else(|| (self.variable)(name));
        let mut request = Request::new(site, &line.commands, line.reads_output(), &inherited);
        for runner in line.runners() {
            runner.ask(&mut request)?;
        }
        if let Some(Asking::OnProbe(_)) = asking {
            focus::silence_linters(&mut request)?;
        }
        if let Some(Asking::Only(focus) | Asking::OnProbe(focus)) = asking {
            for runner in line.runners().into_iter().filter(|_| !line.reads_output()) {
                runner.focus(&mut request, focus);
            }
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
