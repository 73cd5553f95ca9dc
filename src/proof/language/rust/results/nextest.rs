//! `cargo nextest run`, read from its status lines.

use std::collections::BTreeMap;

use super::cargo::{self, Panics};
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{
    Case, Counts, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

static BEGINS: Pattern = Pattern::new("Starting ", r"^ {4}Starting [0-9]+ tests? across ");
static RESULT: Pattern = Pattern::new(
    "] ",
    r"^( *(?:TRY [0-9]+ )?([A-Z][A-Z+ -]*?)(?: [0-9]+/[0-9]+)?) \[[ >0-9.s]*\] (?:\([^)]*\) )?(\S+) +(\S.*)$",
);
static SUMMARY: Pattern = Pattern::new("Summary [", r"^ {5}Summary \[.*?\] [0-9]+(/[0-9]+)? tests? run: (.*)$");

/// Its own status words end in this column. What a test printed is indented further.
const STATUS_WIDTH: usize = 12;

pub struct Nextest;

impl TestRunner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        cargo::subcommand(command) == Some("nextest") || command.program() == "cargo-nextest"
    }

    fn always_counts(&self, command: &Command) -> bool {
        let has = |wanted: &str| command.words.iter().any(|word| word == wanted);
        has("run") && !has("--no-run")
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        if !request.output_is_read {
            request.suggest("NEXTEST_STATUS_LEVEL", "skip");
        }
        cargo::ask(request)
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Default)]
struct Text {
    run: Option<Run>,
    /// By binary and name.
    tests: BTreeMap<(String, String), Status>,
    /// The failed test whose output is being shown.
    showing: Option<((String, String), Panics)>,
    ended: Vec<Run>,
}

/// `PACKAGE/TARGET`, from `package`, `package::test` or `package::bin/name`.
fn unit_of(binary: &str) -> String {
    match binary.split_once("::") {
        None => format!("{binary}/lib"),
        Some((package, target)) if target.contains('/') => format!("{package}/{target}"),
        Some((package, target)) => format!("{package}/test/{target}"),
    }
}

impl Text {
    fn take_run(&mut self) -> Option<Run> {
        let mut run = self.run.take()?;
        for ((binary, name), status) in std::mem::take(&mut self.tests) {
            run.cases.push(Case::new(unit_of(&binary), &name, status).once_called(name));
        }
        self.showing = None;
        Some(run)
    }

    fn add(&mut self, word: &str, test: (String, String)) -> Seen {
        let was_red = self.tests.get(&test).is_some_and(|status| status.is_red());
        let status = match word {
            "PASS" | "LEAK" if was_red => Status::Flaky,
            "PASS" | "LEAK" => Status::Passed,
            "FLAKY" => Status::Flaky,
            "SKIP" => Status::Skipped,
            "SLOW" | "START" | "RETRY" | "DELAY" | "TERMINATING" | "TRMNTG" | "SETUP" | "SETUP PASS" => {
                return Seen::Other;
            }
            _ => Status::ERROR,
        };
        self.showing = status.is_red().then(|| (test.clone(), Panics::default()));
        self.tests.insert(test, status);
        if matches!(status, Status::Passed | Status::Skipped) { Seen::Clutter } else { Seen::Noted }
    }
}

impl Reader for Text {
    fn read(&mut self, line: Line<'_>) -> Seen {
        let Line { number, text } = line;
        if BEGINS.fits(text) {
            let cut_short = self.take_run();
            self.ended.extend(cut_short.map(Run::unfinished));
            self.run = Some(Run::starting_at(number));
        } else if let Some([out_of, summary]) = SUMMARY.parts(text) {
            let passed = number_before(summary, &["passed"]);
            let failed = number_before(summary, &["failed", "timed", "exec"]);
            let mut run = self.take_run().unwrap_or(Run::starting_at(number));
            run.is_unfinished = !out_of.is_empty();
            self.ended.push(run.ended(number, Counts { passed, failed }));
        } else if self.run.is_none() {
            // After the summary, it lists the failures again.
            let Some(run) = cargo::failure_before_tests(line) else { return Seen::Other };
            self.ended.push(run);
        } else if let Some([status, word, binary, name]) = RESULT.parts(text)
            && status.len() == STATUS_WIDTH
        {
            return self.add(word, (binary.to_owned(), name.to_owned()));
        } else {
            if let Some((test, panics)) = &mut self.showing
                && let Some(status) = panics.read(text)
            {
                self.tests.insert(test.clone(), status);
            }
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        let cut_short = self.take_run();
        self.ended.extend(cut_short.map(Run::unfinished));
        self.ended
    }
}
