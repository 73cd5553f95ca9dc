//! `go test`, read from its text or from `-json`. A test's id is `IMPORT_PATH::NAME`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use serde::Deserialize;

use super::saved;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{Case, Focus, Joined, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner};

pub const RUNNERS: &[&dyn TestRunner] = &[&GoTest];

/// How many lines of tests' logs are held back, until it is known whether their tests pass.
const HELD_LINES: usize = 100;
/// How many packages a test may print the results of, and still be known for their source.
const MAX_NESTED: usize = 64;

static STEP: Pattern = Pattern::new("=== ", r"^=== (RUN|PAUSE|CONT|NAME) +(\S+)$");
static RESULT: Pattern = Pattern::new("--- ", r"^( *)(?:\S.*?)??--- (PASS|FAIL|SKIP): (\S+) \(-?[0-9.]+s\)$");
static PACKAGE: Pattern = Pattern::new("\t", r"^(ok  |FAIL|\?   )\t(\S+)(.*)$");

struct GoTest;

impl TestRunner for GoTest {
    fn name(&self) -> &'static str {
        "go-test"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        command.program() == "go" && command.words.iter().skip(1).take(3).any(|word| word == "test")
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        // The variable would hide them.
        if let Some(flags) = saved::value("GOFLAGS", &|name| request.variable(name)) {
            request.suggest("GOFLAGS", &flags);
        }
        // Go would reuse a result from the base, though it cannot see what a test's own subprocesses read.
        request.add("GOFLAGS", "-test.count=1", Joined::Options);
        if !request.output_is_read {
            // `-v` would also reach `go build` and `go vet`.
            request.add("GOFLAGS", "-test.v", Joined::Options);
        }
        Ok(())
    }

    fn focus(&self, request: &mut Request<'_>, focus: &Focus<'_>) {
        request.add("GOFLAGS", "-vet=off", Joined::Options);
        if !focus.names.is_empty() {
            request.add("GOFLAGS", &format!("-test.run=^({})$", focus.names.join("|")), Joined::Options);
        }
        if focus.stops_at_failure {
            request.add("GOFLAGS", "-test.failfast", Joined::Options);
        }
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    #[serde(rename = "Action")]
    _action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    output: String,
}

/// One package's tests. Its name comes last.
#[derive(Default)]
struct Package {
    run: Run,
    name: String,
    is_verbose: bool,
    results: BTreeMap<String, Status>,
    running: BTreeSet<String>,
    /// Each test, in the order in which they began.
    begun: Vec<String>,
    paused: BTreeSet<String>,
    /// The test whose log is being printed.
    speaking: String,
    /// The failures just listed, which a panic that follows belongs to.
    just_failed: Vec<String>,
    /// The test program's last word, `PASS` or `FAIL`, if it came to one.
    has_passed: Option<bool>,
}

#[derive(Default)]
struct Text {
    /// By the name that `-json` gives. Plain text has one at a time.
    open: BTreeMap<String, Package>,
    ended: Vec<Package>,
    /// Each line of a log, with its test.
    held: VecDeque<(String, String)>,
    has_failed: bool,
}

impl Package {
    fn step(&mut self, step: &str, test: &str) {
        self.is_verbose = true;
        self.has_passed = None;
        test.clone_into(&mut self.speaking);
        if step == "RUN" {
            self.begun.push(test.to_owned());
        }
        match step {
            "RUN" => self.running.insert(test.to_owned()),
            "PAUSE" => self.paused.insert(test.to_owned()),
            _ => self.paused.remove(test),
        };
    }

    fn add(&mut self, test: &str, status: Status, is_subtest: bool) {
        self.running.remove(test);
        self.has_passed = None;
        self.speaking.clear();
        if !is_subtest {
            self.just_failed.clear();
        }
        if status.is_red() {
            self.just_failed.push(test.to_owned());
        }
        // Under `-count`, one red of several is red.
        let result = self.results.entry(test.to_owned()).or_insert(status);
        if !result.is_red() {
            *result = status;
        }
    }

    fn forget_those_within(&mut self, test: &str) {
        let outermost = test.split('/').next().unwrap_or(test);
        let after = self.begun.iter().rposition(|other| other == test).map_or(self.begun.len(), |place| place + 1);
        for other in self.begun.split_off(after) {
            if other.split('/').next() != Some(outermost) {
                self.results.remove(&other);
            }
        }
    }

    fn end(&mut self, line: usize, word: &str, name: &str, note: &str) {
        name.clone_into(&mut self.name);
        self.run.lines.end = line;
        if note.ends_with("failed]") && !name.starts_with('.') {
            self.run = Run::of_unbuilt(line, vec![format!("{name}::")]);
        } else if note.ends_with("failed]") || note.contains("[no test") {
            self.is_verbose = true;
        } else if word == "FAIL" {
            self.run.is_unfinished = self.has_passed != Some(false) || !self.results.values().any(|it| it.is_red());
        } else if self.has_passed == Some(true) {
            // Any failure was one that a test printed.
            self.results.retain(|_, status| !status.is_red());
        }
    }

    fn into_run(mut self, all_are_verbose: bool) -> Run {
        if self.run.is_unfinished {
            // The program ended in these.
            self.results.extend(self.running.difference(&self.paused).map(|test| (test.clone(), Status::ERROR)));
        }
        let unit: Rc<str> = self.name.into();
        let cases =
            self.results.into_iter().map(|(test, status)| Case::new(unit.clone(), &test, status).once_called(test));
        self.run.cases = cases.collect();
        if !self.run.unbuilt.is_empty() {
            return self.run;
        }
        self.run.is_uncounted = !self.is_verbose && !all_are_verbose;
        if !self.run.is_uncounted {
            self.run.counts = Some(self.run.named());
        }
        self.run
    }
}

impl Text {
    fn package(&mut self, key: &str, line: usize) -> &mut Package {
        self.open.entry(key.to_owned()).or_insert_with(|| Package { run: Run::starting_at(line), ..Package::default() })
    }

    fn read_text(&mut self, key: &str, Line { number, text }: Line<'_>) -> Seen {
        if let Some([step, test]) = STEP.parts(text) {
            self.package(key, number).step(step, test);
            return if step == "RUN" || step == "PAUSE" { Seen::Clutter } else { Seen::Hidden };
        }
        if let Some([indent, word, test]) = RESULT.parts(text)
            && indent.len() <= 4 * test.matches('/').count()
        {
            self.reopen_if_nested(key, test);
            let status = match word {
                "PASS" => Status::Passed,
                "SKIP" => Status::Skipped,
                _ => Status::ASSERTION,
            };
            self.package(key, number).add(test, status, !indent.is_empty());
            let log = self.release(|speaker| speaker == test);
            return if status.is_red() { Seen::Rewritten(format!("{text}{log}")) } else { Seen::Clutter };
        }
        if let Some([word, name, note]) = PACKAGE.parts(text) {
            let mut package = std::mem::take(self.package(key, number));
            self.open.remove(key);
            // Under `-json` packages run side by side, and none is within another.
            if !key.is_empty() {
                package.run.lines.start = number;
            }
            package.end(number, word, name, note);
            self.ended.push(package);
            self.has_failed |= word == "FAIL";
            return match word {
                "FAIL" => Seen::Rewritten(format!("{text}{}", self.release(|_| true))),
                _ if self.has_failed => Seen::Clutter,
                _ => Seen::Noted,
            };
        }
        if text.starts_with("no Go files in ") || text == "no packages to test" {
            self.ended.push(Package { run: Run::of_no_tests(number), is_verbose: true, ..Package::default() });
            return Seen::Noted;
        }
        let Some(package) = self.open.get_mut(key) else { return Seen::Other };
        if text == "PASS" || text == "FAIL" {
            package.has_passed = Some(text == "PASS");
            return Seen::Hidden;
        }
        if text.starts_with("panic: ") {
            package.results.extend(package.just_failed.drain(..).map(|test| (test, Status::ERROR)));
        } else if text.starts_with("    ") && !package.speaking.is_empty() {
            self.held.push_back((package.speaking.clone(), text.to_owned()));
            self.held.drain(..self.held.len().saturating_sub(HELD_LINES));
            return Seen::Hidden;
        }
        Seen::Other
    }

    /// A test that ends after its package did has printed another `go test`, whose results these were.
    fn reopen_if_nested(&mut self, key: &str, test: &str) {
        if self.open.get(key).is_some_and(|package| package.running.contains(test)) {
            return;
        }
        let nearest = self.ended.len().saturating_sub(MAX_NESTED);
        let Some(place) = self.ended[nearest..].iter().rposition(|package| package.running.contains(test)) else {
            return;
        };
        self.ended.truncate(nearest + place + 1);
        if let Some(mut package) = self.ended.pop() {
            package.run = Run::starting_at(package.run.lines.start);
            package.forget_those_within(test);
            self.open.insert(key.to_owned(), package);
        }
    }

    /// Takes the held lines of some tests, each after a line end.
    fn release(&mut self, is_wanted: impl Fn(&str) -> bool) -> String {
        let log = self.held.iter().filter(|(test, _)| is_wanted(test)).map(|(_, line)| format!("\n{line}")).collect();
        self.held.retain(|(test, _)| !is_wanted(test));
        log
    }
}

impl Reader for Text {
    fn read(&mut self, line: Line<'_>) -> Seen {
        let may_be_event = line.text.starts_with("{\"") && line.text.contains("\"Action\":");
        let Some(event) = may_be_event.then(|| serde_json::from_str::<Event>(line.text).ok()).flatten() else {
            return self.read_text("", line);
        };
        let text = event.output.trim_end();
        match self.read_text(&event.package, Line { text, ..line }) {
            _ if text.is_empty() => Seen::Hidden,
            Seen::Other | Seen::Noted => Seen::Rewritten(text.to_owned()),
            seen => seen,
        }
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        // A package whose `TestMain` runs nothing prints the same with `-v` as without.
        let all_are_verbose = self.ended.iter().any(|package| package.is_verbose && !package.results.is_empty())
            && self.ended.iter().all(|package| package.is_verbose || package.results.is_empty());
        for (name, mut package) in self.open {
            package.name = name;
            package.run.is_unfinished = package.has_passed.is_none();
            self.ended.push(package);
        }
        self.ended.into_iter().map(|package| package.into_run(all_are_verbose)).collect()
    }
}
