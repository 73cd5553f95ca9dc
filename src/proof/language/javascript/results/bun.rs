//! `bun test`, read from its text.

use std::rc::Rc;

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{Case, Counts, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner};

static FILE: Pattern = Pattern::new(":", r"^(?:::group::)?([^\s:|][^:|]*\.[cm]?[jt]sx?):$");
static RESULT: Pattern = Pattern::new(
    " ",
    r"^(\(pass\)|\(fail\)|\(skip\)|\(todo\)|✓|✗|»|✎) (.*?)( \(attempt [0-9]+\))?(?: \[[0-9.]+m?s\])?$",
);
static THROWN: Pattern = Pattern::new("rror: ", r"^(?:error|\w*Error): ");
static REPEATS: Pattern = Pattern::new(" test", r"^[0-9]+ tests? (?:failed|skipped|todo):$");
static COUNT: Pattern = Pattern::new(" ", r"^ +([0-9]+) (pass|fail)$");
static ENDS: Pattern = Pattern::new("Ran ", r"^Ran [0-9]+ tests? across ");

pub struct Bun;

impl TestRunner for Bun {
    fn name(&self) -> &'static str {
        "bun"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        command.program() == "bun" && command.operands().first() == Some(&"test")
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        // Started by a coding agent, it names only the tests that fail.
        if request.variable("CLAUDECODE").is_some() && !request.output_is_read {
            request.suggest("AGENT", "0");
        }
        Ok(())
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Default)]
struct Text {
    session: Option<Session>,
    ended: Vec<Run>,
}

#[derive(Default)]
struct Session {
    run: Run,
    file: Rc<str>,
    /// A test's error comes before its result.
    thrown: Option<Status>,
    /// Before its summary, it lists some tests again.
    is_repeating: bool,
    counts: Counts,
}

impl Session {
    fn read(&mut self, text: &str) -> Seen {
        if let Some([count, kind]) = COUNT.parts(text) {
            let counter = if kind == "pass" { &mut self.counts.passed } else { &mut self.counts.failed };
            *counter = count.parse().unwrap_or(0);
        } else if self.is_repeating || REPEATS.fits(text) {
            self.is_repeating = true;
        } else if let Some([file]) = FILE.parts(text) {
            self.file = file.replace('\\', "/").into();
        } else if let Some([mark, name, attempt]) = RESULT.parts(text) {
            let thrown = self.thrown.take();
            let status = match mark {
                "(pass)" | "✓" if attempt.is_empty() => Status::Passed,
                "(pass)" | "✓" => Status::Flaky,
                "(fail)" | "✗" => thrown.unwrap_or(Status::ERROR),
                _ => Status::Skipped,
            };
            self.run.cases.push(Case::new(self.file.clone(), name, status));
            return if status.is_red() { Seen::Noted } else { Seen::Clutter };
        } else if text == "# Unhandled error between tests" {
            if self.run.cases.last().is_some_and(|case| case.unit == self.file) {
                self.run.is_unfinished = true;
            } else {
                self.run.unbuilt.push(format!("{}::", self.file));
                self.run.cases.push(Case::unbuilt(self.file.clone()));
                return Seen::Noted;
            }
        } else if THROWN.fits(text) {
            self.thrown = Some(hook::red_of(text));
        } else if text.starts_with("Bailed out after ") {
            self.run.is_unfinished = true;
        }
        Seen::Other
    }
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if text.starts_with("bun test v") {
            let cut_short = self.session.replace(Session { run: Run::starting_at(number), ..Session::default() });
            self.ended.extend(cut_short.map(|session| session.run.unfinished()));
            return Seen::Noted;
        }
        let Some(session) = &mut self.session else { return Seen::Other };
        let found_none = ["The following filters did not match", "No tests found", "error: 0 test files matching"]
            .iter()
            .any(|start| text.starts_with(start))
            || (text.starts_with("error: regex ") && text.contains("matched 0 tests"));
        if !found_none && !ENDS.fits(text) {
            return session.read(text);
        }
        self.ended.extend(self.session.take().map(|session| session.run.ended(number, session.counts)));
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        self.ended.extend(self.session.map(|session| session.run.unfinished()));
        self.ended
    }
}
