//! Reads what a check prints, and what its runners leave, into one report.

use std::ops::Range;

use super::results::{Line, Pattern, Reader, Run, Seen, Site, TestRunner, hooks};
use super::test_report::TestReport;
use crate::base::text;
use crate::host::stream::Tail;

/// How much of a failed check's output goes into its receipt, which is a tracked file.
pub(super) const KEPT_BYTES: usize = 4096;
/// A longer line is no runner's result.
const MAX_LINE: usize = 16 * 1024;
/// The readers are given up once they have noted this much.
const MAX_NOTED_LINES: usize = 600_000;
const MAX_NOTED_BYTES: usize = 64 << 20;

/// pnpm and Turborepo name the package on each line.
static PACKAGE_PREFIX: Pattern = Pattern::new("test", r"^[^ ]+[ :]test(?::[^ ]+)?:(?: (.*))?$");

pub struct Reading<'a> {
    site: &'a Site,
    readers: Vec<(&'static dyn TestRunner, Box<dyn Reader>)>,
    tail: Tail,
    /// The kept output ends in a blank line, and needs no second.
    ends_blank: bool,
    lines: usize,
    noted_lines: usize,
    noted_bytes: usize,
}

pub struct Read {
    pub report: TestReport,
    /// Whether the output itself reports a failed test, and no later try of it passed.
    pub shows_failure: bool,
    /// The runners that reported a failure.
    pub failed_runners: Vec<&'static dyn TestRunner>,
    /// The end of the output, for people.
    pub output: String,
}

impl<'a> Reading<'a> {
    pub fn new(site: &'a Site, runners: &[&'static dyn TestRunner]) -> Self {
        let readers = runners.iter().map(|runner| (*runner, runner.reader(site))).collect();
        Self { site, readers, tail: Tail::new(KEPT_BYTES), ends_blank: false, lines: 0, noted_lines: 0, noted_bytes: 0 }
    }

    pub fn read(&mut self, line: &str) {
        match self.offer(line) {
            Seen::Clutter | Seen::Hidden => return,
            Seen::Rewritten(rewritten) => self.tail.push(rewritten.as_bytes()),
            Seen::Other | Seen::Noted => self.tail.push(line.as_bytes()),
        }
        self.tail.push(b"\n");
        self.ends_blank = line.trim().is_empty();
    }

    fn offer(&mut self, line: &str) -> Seen {
        self.lines += 1;
        if line.len() > MAX_LINE || self.is_past_limit() {
            return Seen::Other;
        }
        let plain = text::inert(line.trim_start_matches('\u{feff}'));
        let text = PACKAGE_PREFIX.parts(&plain).map_or(&*plain, |[rest]| rest).trim_end();
        if text.is_empty() {
            return if self.ends_blank { Seen::Hidden } else { Seen::Other };
        }
        let mut verdict = Seen::Other;
        let mut is_noted = false;
        for (_, reader) in &mut self.readers {
            let seen = reader.read(Line { number: self.lines, text });
            is_noted |= !matches!(seen, Seen::Other | Seen::Hidden);
            if seen != Seen::Other && matches!(verdict, Seen::Other | Seen::Noted) {
                verdict = seen;
            }
        }
        if is_noted {
            self.noted_lines += 1;
            self.noted_bytes += text.len();
        }
        verdict
    }

    fn is_past_limit(&self) -> bool {
        self.noted_lines > MAX_NOTED_LINES || self.noted_bytes > MAX_NOTED_BYTES
    }

    /// `is_filtered` says that the output may be only a part of what the runners printed.
    pub fn finish(self, is_filtered: bool) -> Read {
        let found = if self.is_past_limit() { None } else { gather(self.readers, self.site, is_filtered) };
        let output = self.tail.into_text();
        let Some(Found { runs, prints_failure, failed_runners }) = found else {
            return Read { report: TestReport::past_limit(), shows_failure: false, failed_runners: Vec::new(), output };
        };
        let report = TestReport::of(runs);
        Read { shows_failure: prints_failure && report.has_red(), report, failed_runners, output }
    }
}

/// What any runner's text says, with no hook to help.
#[cfg(any(test, fuzzing))]
pub fn read_output(output: &str) -> TestReport {
    let site = Site::new("/project".as_ref(), "".as_ref());
    let mut reading = Reading::new(&site, &super::check_line::all_runners().collect::<Vec<_>>());
    for line in output.lines() {
        reading.read(line);
    }
    reading.finish(false).report
}

#[derive(Default)]
struct Found {
    runs: Vec<Run>,
    failed_runners: Vec<&'static dyn TestRunner>,
    prints_failure: bool,
}

/// The check's own runs, each from the best source. `None` if they are past the limits.
fn gather(readers: Vec<(&'static dyn TestRunner, Box<dyn Reader>)>, site: &Site, is_filtered: bool) -> Option<Found> {
    let mut printed: Vec<_> = readers.into_iter().map(|(runner, reader)| (runner, reader.finish(site))).collect();
    let outermost = outermost(printed.iter().flat_map(|(_, runs)| runs));
    for (_, runs) in &mut printed {
        runs.retain(|run| !is_within(&run.lines, &outermost));
    }
    let nothing_printed = printed.iter().all(|(_, runs)| runs.is_empty());
    let mut found = Found::default();
    for (runner, mut runs) in printed {
        found.prints_failure |= runs.iter().any(Run::reports_failure);
        // A runner that printed nothing while another did was started by one of that one's tests.
        if runs.is_empty() && !nothing_printed {
            continue;
        }
        let noted = hooks::runs_of(runner.name(), site)?;
        if !noted.is_empty() {
            runs.retain(|run| run.is_beyond_hooks);
        }
        // A report in a file spans no lines.
        for run in runs.iter_mut().filter(|run| run.lines.start > 0) {
            run.is_filtered = is_filtered;
        }
        runs.splice(..0, noted);
        if runs.iter().any(Run::reports_failure) {
            found.failed_runners.push(runner);
        }
        found.runs.append(&mut runs);
    }
    for case in found.runs.iter_mut().flat_map(|run| &mut run.cases) {
        site.make_portable(&mut case.name);
    }
    Some(found)
}

/// The spans of the runs that lie within no other, in order.
fn outermost<'r>(runs: impl Iterator<Item = &'r Run>) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = runs.map(|run| run.lines.clone()).collect();
    spans.sort_by_key(|span| (span.start, usize::MAX - span.end));
    spans.dedup_by(|later, earlier| later.end <= earlier.end);
    spans
}

fn is_within(span: &Range<usize>, outermost: &[Range<usize>]) -> bool {
    let earlier = &outermost[..outermost.partition_point(|outer| outer.start < span.start)];
    earlier.last().is_some_and(|outer| span.end < outer.end)
}

#[cfg(test)]
mod tests;
