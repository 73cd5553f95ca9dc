//! pytest. Its hook has the whole truth; its text is read for where the hook does not reach.

use std::collections::BTreeSet;

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{
    Case, Counts, Focus, Joined, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

/// Lists every test that ran in the short summary. The hook takes it away again.
const SUMMARY_OPTION: &str = "-rpxXEf";

static HEADER: Pattern = Pattern::new("test session starts", r"=+ test session starts =+$");
static QUIET_PROGRESS: Pattern = Pattern::new("%]", r"^[.sFExXRu,-]+ +\[ *[0-9]+%\]$");
static SECTION: Pattern = Pattern::new("= ", r"^=+ (FAILURES|ERRORS|PASSES|short test summary info) =+$");
static VERBOSE: Pattern =
    Pattern::new(".py::", r"^(\S+\.py::.+?) (PASSED|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *[0-9]+%\])?$");
static LISTED: Pattern =
    Pattern::new("", r"^(PASSED|FAILED|ERROR|XFAIL|XPASS|SUBFAIL(?:ED)?)(?:[(\[].*?[)\]])* (\S+\.\w+(?:::.*| - .*)?)$");
static SUMMARY: Pattern =
    Pattern::new(" in ", r"^=* ?((?:[0-9]+ (?:subtests )?[a-z]+,? )+|no tests ran )in [0-9.]+(?:s| seconds)\b");
static STOPPED: Pattern = Pattern::new("!!", r"^!+ .+ !+$");
static CONFTEST: Pattern = Pattern::new("conftest", r"^ImportError while loading conftest '(.*?)[/\\]conftest\.py'");

pub struct Pytest;

impl TestRunner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        ["pytest", "py.test", "pytest-3"].contains(&command.program()) || hook::runs_module(command, "pytest")
    }

    fn always_counts(&self, command: &Command) -> bool {
        !command.words.iter().any(|word| ["-qq", "--collect-only", "--co"].contains(&word.as_str()))
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        // A line that sets `PYTHONPATH` itself loses the hook.
        if !request.output_is_read {
            request.add("PYTEST_ADDOPTS", SUMMARY_OPTION, Joined::Options);
        }
        hook::ask(request)
    }

    fn focus(&self, request: &mut Request<'_>, focus: &Focus<'_>) {
        let mut options: Vec<String> = focus.files.iter().map(ToString::to_string).collect();
        if !focus.names.is_empty() {
            options.push(format!("-k '{}'", focus.names.join(" or ")));
        }
        if focus.stops_at_failure {
            options.push("--maxfail=1".into());
        }
        request.add("PYTEST_ADDOPTS", &options.join(" "), Joined::Options);
    }

    fn reader(&self, site: &Site) -> Box<dyn Reader> {
        Box::new(Text { site: site.clone(), open: Vec::new(), ended: Vec::new() })
    }
}

#[derive(PartialEq)]
enum Part {
    Progress,
    /// Tracebacks, and what tests printed.
    Details,
    ShortSummary,
}

struct Session {
    run: Run,
    part: Part,
    /// Each test that it lists, as it calls it. One may be listed twice.
    listed: Vec<(String, Status)>,
}

struct Text {
    site: Site,
    /// The innermost is last.
    open: Vec<Session>,
    ended: Vec<Run>,
}

impl Text {
    fn begin(&mut self, line: usize) {
        self.open.push(Session { run: Run::starting_at(line), part: Part::Progress, listed: Vec::new() });
    }

    fn session(&mut self, line: usize) -> &mut Session {
        if self.open.is_empty() {
            self.begin(line);
        }
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    fn read_listed(&mut self, line: Line<'_>) -> Option<Seen> {
        if !["PASSED", "FAILED", "ERROR", "XFAIL", "XPASS", "SUBFAIL"].iter().any(|word| line.text.starts_with(word)) {
            return None;
        }
        let [word, rest] = LISTED.parts(line.text)?;
        let session = self.open.last_mut().filter(|session| session.part == Part::ShortSummary)?;
        let (id, message) = split_message(rest);
        let asserts = message.is_empty() || ["assert", "Assert", "Failed"].iter().any(|word| message.starts_with(word));
        let status = match word {
            "PASSED" | "XPASS" => Status::Passed,
            "XFAIL" => Status::Skipped,
            "ERROR" if !id.contains("::") => Status::BUILD,
            _ if word != "ERROR" && asserts => Status::ASSERTION,
            _ => Status::ERROR,
        };
        session.listed.push((id.to_owned(), status));
        Some(if status.is_red() { Seen::Noted } else { Seen::Clutter })
    }

    fn end(&mut self, line: usize, summary: &str) {
        self.session(line);
        let Some(session) = self.open.pop() else { return };
        let red_lines = session.listed.iter().filter(|(_, status)| status.is_red()).count() as u64;
        let passes: BTreeSet<&String> =
            session.listed.iter().filter(|(_, status)| *status == Status::Passed).map(|(id, _)| id).collect();
        let listed_passes = passes.len() as u64;
        let run = session.into_run();
        // A test that also fails in its tear-down, or in several subtests, is counted for each.
        let counted_again = red_lines.saturating_sub(run.named().failed);
        let failed = number_before(summary, &["failed", "error", "errors"]).saturating_sub(counted_again);
        let passed = number_before(summary, &["passed", "xpassed"])
            .saturating_sub(listed_passes.saturating_sub(run.named().passed));
        self.ended.push(run.ended(line, Counts { passed, failed }));
    }
}

impl Session {
    fn into_run(mut self) -> Run {
        self.listed.sort_by(|(one, first), (other, second)| (one, second.is_red()).cmp(&(other, first.is_red())));
        self.listed.dedup_by(|later, earlier| later.0 == earlier.0);
        for (id, status) in self.listed {
            let (file, name) = id.split_once("::").unwrap_or((&id, ""));
            if status == Status::BUILD {
                self.run.unbuilt.push(format!("{file}::"));
                self.run.cases.push(Case::unbuilt(file));
            } else {
                self.run.cases.push(Case::new(file, name, status));
            }
        }
        self.run
    }
}

/// Splits `ID - MESSAGE`. The parameters in an id may hold that dash too.
fn split_message(listed: &str) -> (&str, &str) {
    let first_dash = listed.find(" - ").unwrap_or(listed.len());
    let end = match listed[..first_dash].contains('[') {
        true => listed.find("] - ").map_or(listed.len(), |bracket| bracket + 1),
        false => first_dash,
    };
    (&listed[..end], listed[end..].trim_start_matches(" - "))
}

impl Reader for Text {
    fn read(&mut self, line: Line<'_>) -> Seen {
        let Line { number, text } = line;
        if let Some(seen) = self.read_listed(line) {
            return seen;
        }
        if HEADER.fits(text) {
            self.begin(number);
        } else if QUIET_PROGRESS.fits(text) {
            if self.open.last().is_none_or(|session| session.part != Part::Progress) {
                self.begin(number);
            }
        } else if let Some([title]) = SECTION.parts(text) {
            self.session(number).part = if title.starts_with("short") { Part::ShortSummary } else { Part::Details };
        } else if let Some([id, word]) = VERBOSE.parts(text) {
            let status = if word.contains("PASS") { Status::Passed } else { Status::Skipped };
            self.session(number).listed.push((id.to_owned(), status));
        } else if let Some([summary]) = SUMMARY.parts(text) {
            self.end(number, summary);
        } else if let Some([folder]) = CONFTEST.parts(text) {
            let folder = self.site.relative(folder);
            let start = if folder.is_empty() { folder } else { format!("{folder}/") };
            self.ended.push(Run::of_unbuilt(number, vec![start]));
        } else if text.starts_with("ERROR: file or directory not found: ") || text.starts_with("ERROR: not found: ") {
            self.ended.push(Run::of_no_tests(number));
        } else if let Some(session) = self.open.last_mut()
            && (STOPPED.fits(text) || text.starts_with("FAIL Required test coverage"))
        {
            session.run.is_unfinished = true;
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        self.ended.extend(self.open.into_iter().map(|session| session.into_run().unfinished()));
        self.ended
    }
}
