//! Mocha. Its text names no test's file, so without the hook only its counts and failures are read.

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{Case, Counts, Focus, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner};

/// How many lines of an error are searched for the files that it came through.
const ERROR_LINES: usize = 40;

static PASSING: Pattern = Pattern::new(" passing", r"^ +([0-9]+) passing \([0-9]+\w+\)$");
static FAILING: Pattern = Pattern::new(" failing", r"^ +([0-9]+) failing$");
static FAILURE: Pattern = Pattern::new(") ", r"^  [0-9]+\) (.+)$");
/// A file in a stack of calls or of imports, or one with a fault in it.
static LOADING: Pattern = Pattern::new(
    ".",
    r"(?:^- |imported from |^|Exception during run: |\(|at )((?:file://)?[^\s():]+\.[cm]?[jt]sx?)(?:$|:[0-9]|\([0-9])",
);

pub struct Mocha;

impl TestRunner for Mocha {
    fn name(&self) -> &'static str {
        "mocha"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        ["mocha", "_mocha", "ts-mocha"].iter().any(|program| hook::runs_program(command, program))
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        hook::ask(request)
    }

    fn focus(&self, request: &mut Request<'_>, focus: &Focus<'_>) {
        hook::focus(request, focus);
    }

    fn reader(&self, site: &Site) -> Box<dyn Reader> {
        Box::new(Text { site: site.clone(), runs: Vec::new(), part: Part::Other })
    }
}

enum Part {
    Other,
    /// After the count of the tests that passed.
    Failures,
    /// A failure's name, which has a line for each group.
    Name(Vec<String>),
    /// What the failure just named threw.
    Thrown,
    /// An error that stopped the loading of files, and how many more of its lines are read.
    LoadError(usize),
}

struct Text {
    site: Site,
    runs: Vec<Run>,
    part: Part,
}

impl Text {
    fn read_in_run(&mut self, text: &str) -> Option<Seen> {
        let run = self.runs.last_mut()?;
        match &mut self.part {
            Part::Other | Part::LoadError(0) => return None,
            Part::LoadError(lines_left) => {
                *lines_left -= 1;
                let [file] = LOADING.parts(text)?;
                run.unbuilt.push(format!("{}::", self.site.relative(file)));
            }
            Part::Failures => {
                if let Some([failed]) = FAILING.parts(text) {
                    run.counts.as_mut()?.failed = failed.parse().unwrap_or(u64::MAX);
                    return Some(Seen::Noted);
                }
                let [first] =
                    FAILURE.parts(text).filter(|_| run.counts.is_some_and(|it| it.failed > run.cases.len() as u64))?;
                self.part = Part::Name(Vec::new());
                return self.read_in_run(first);
            }
            Part::Name(names) => {
                names.push(text.trim().trim_end_matches(':').to_owned());
                if text.ends_with(':') {
                    run.cases.push(Case::new("", names.join(" > "), Status::ERROR));
                    self.part = Part::Thrown;
                }
            }
            Part::Thrown => {
                run.cases.last_mut()?.status = hook::red_of(text);
                self.part = Part::Failures;
            }
        }
        Some(Seen::Noted)
    }
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if let Some([passed]) = PASSING.parts(text) {
            let counts = Counts { passed: passed.parse().unwrap_or(0), failed: 0 };
            self.runs.push(Run::starting_at(number).ended(number, counts));
            self.part = Part::Failures;
            return Seen::Noted;
        }
        if text.starts_with("Error: No test files found") {
            self.runs.push(Run::of_no_tests(number));
            self.part = Part::Other;
            return Seen::Noted;
        }
        if text.starts_with(" Exception during run: ") {
            self.runs.push(Run::of_unbuilt(number, Vec::new()));
            self.part = Part::LoadError(ERROR_LINES);
        }
        self.read_in_run(text).unwrap_or(Seen::Other)
    }

    fn finish(self: Box<Self>, _: &Site) -> Vec<Run> {
        self.runs
    }
}
