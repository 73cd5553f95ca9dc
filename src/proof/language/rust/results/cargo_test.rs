//! `cargo test`, read from the text of the standard harness.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::cargo::{self, Panics};
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{
    Case, Counts, Focus, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

/// How far out a summary may be matched with the suite that it ends.
const MAX_NESTING: usize = 16;

static PROGRAM: Pattern = Pattern::new("Running ", r"^ +Running (?:unittests )?(\S.*\.rs) \((.+)\)$");
static DOC_TESTS: Pattern = Pattern::new("Doc-tests ", r"^ +Doc-tests (\S+)$");
static BEGINS: Pattern = Pattern::new("running ", r"^running ([0-9]+) tests?$");
static RESULT: Pattern = Pattern::new(" ...", r"^test (.+?) +\.\.\.(?: (.*))?$");
static OUTPUT_OF: Pattern = Pattern::new("---- ", r"^---- (.+) stdout ----$");
static DOC_NAME: Pattern = Pattern::new("(line ", r"^(.*?)(?: -)? \(line ([0-9]+)\)$");

pub struct CargoTest;

impl TestRunner for CargoTest {
    fn name(&self) -> &'static str {
        "cargo-test"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        matches!(cargo::subcommand(command), Some("test" | "t"))
    }

    fn always_counts(&self, command: &Command) -> bool {
        !command.words.iter().any(|word| word == "--no-run" || word == "--list")
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        cargo::ask(request)
    }

    fn focus(&self, request: &mut Request<'_>, focus: &Focus<'_>) {
        request.suggest("LOOP_FACTORY_TESTS", &focus.names.join(" "));
        if focus.stops_at_failure {
            request.suggest("LOOP_FACTORY_STOP", "1");
        }
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Clone, Default)]
enum Target {
    /// Cargo was told to be quiet.
    #[default]
    Unnamed,
    Program {
        source: Rc<str>,
        program: Rc<str>,
    },
    Docs {
        library: Rc<str>,
    },
}

struct Test {
    /// What its line has after its name, such as ` - should panic`.
    mode: &'static str,
    /// `None` if something else was printed in its place.
    status: Option<Status>,
}

/// One test program's run.
#[derive(Default)]
struct Suite {
    run: Run,
    target: Target,
    size: u64,
    tests: HashMap<String, Test>,
    /// The failed test whose output is being shown.
    showing: Option<(String, Panics)>,
    /// The names under the last `failures:`, which nothing else can interrupt.
    failures: Option<Vec<String>>,
}

#[derive(Default)]
struct Text {
    next_target: Target,
    /// The innermost is last.
    open: Vec<Suite>,
    ended: Vec<Suite>,
    other_runs: Vec<Run>,
    has_failed: bool,
}

impl Suite {
    fn read(&mut self, text: &str) -> Seen {
        if text == "failures:" {
            self.failures = Some(Vec::new());
            self.showing = None;
        } else if let Some([name]) = OUTPUT_OF.parts(text) {
            self.showing = Some((name.to_owned(), Panics::default()));
        } else if let Some((name, panics)) = &mut self.showing {
            if let Some(status) = panics.read(text)
                && let Some(test) = self.tests.get_mut(name).filter(|test| test.status != Some(Status::Passed))
            {
                test.status = Some(status);
            }
            return Seen::Other;
        } else if let Some(failures) = &mut self.failures {
            let Some(name) = text.strip_prefix("    ") else { return Seen::Other };
            failures.push(name.to_owned());
        } else if let Some(name) = text.strip_suffix(" --- FAILED") {
            self.add(name, Some(Status::ERROR));
        } else if let Some([shown, word]) = RESULT.parts(text) {
            let status = match word.split([' ', ',']).next() {
                Some("ok") => Some(Status::Passed),
                Some("ignored") => Some(Status::Skipped),
                Some("FAILED") => Some(Status::ERROR),
                _ => None,
            };
            self.add(shown, status);
            if status == Some(Status::Passed) {
                return Seen::Clutter;
            }
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn add(&mut self, shown: &str, status: Option<Status>) {
        let modes = [" - should panic", " - compile fail", " - compile"];
        let mode = modes.into_iter().find(|mode| shown.ends_with(mode)).unwrap_or_default();
        self.tests.insert(shown[..shown.len() - mode.len()].to_owned(), Test { mode, status });
    }

    /// Settles what is in doubt by the list of failures and the counts.
    fn end(&mut self, line: usize, counts: Counts) {
        let failures = self.failures.take().unwrap_or_default();
        let is_listed_whole = failures.len() as u64 == counts.failed;
        if is_listed_whole {
            // A line that only looks like a failure is something that a test printed.
            let listed: HashSet<&String> = failures.iter().collect();
            self.tests.retain(|name, test| listed.contains(name) || !test.status.is_some_and(Status::is_red));
            for name in failures {
                let test = self.tests.entry(name).or_insert(Test { mode: "", status: None });
                test.status = test.status.filter(|status| status.is_red()).or(Some(Status::ERROR));
            }
        }
        let may_have_passed = self.tests.values().filter(|test| matches!(test.status, None | Some(Status::Passed)));
        if is_listed_whole && may_have_passed.count() as u64 <= counts.passed {
            for test in self.tests.values_mut() {
                test.status.get_or_insert(Status::Passed);
            }
        }
        self.run = std::mem::take(&mut self.run).ended(line, counts);
    }

    /// Its tests, each with its line if it is a doc test. Their names lack that, since it moves.
    fn take_cases(&mut self, unit: &Rc<str>) -> Vec<(u64, Case)> {
        let mut cases = Vec::new();
        for (name, Test { mode, status }) in std::mem::take(&mut self.tests) {
            let shown = format!("{name}{mode}");
            let Some(status) = status else { continue };
            let [name, line] = DOC_NAME.parts(&name).unwrap_or([&name, ""]);
            cases.push((line.parse().unwrap_or(0), Case::new(unit.clone(), name, status).once_called(shown)));
        }
        cases
    }
}

impl Text {
    fn end(&mut self, line: usize, summary: &str) -> Seen {
        let counts =
            Counts { passed: number_before(summary, &["passed"]), failed: number_before(summary, &["failed"]) };
        let size = number_before(summary, &["passed", "failed", "ignored", "measured"]);
        let nearest = self.open.len().saturating_sub(MAX_NESTING);
        let Some(place) = self.open[nearest..].iter().rposition(|suite| suite.size == size) else {
            // What `tail` left of a run, or the end of one that `--fail-fast` cut short.
            if self.open.is_empty() {
                self.other_runs.push(Run::starting_at(line).ended(line, counts));
            }
            return Seen::Noted;
        };
        self.open.truncate(nearest + place + 1);
        if let Some(mut suite) = self.open.pop() {
            suite.end(line, counts);
            self.next_target = match suite.target {
                Target::Docs { .. } => suite.target.clone(),
                _ => Target::Unnamed,
            };
            self.ended.push(suite);
        }
        self.has_failed |= counts.failed > 0;
        if counts.failed > 0 { Seen::Noted } else { self.routine() }
    }

    /// After a failure, the suites that pass would push it out of the output that is kept.
    fn routine(&self) -> Seen {
        if self.has_failed { Seen::Clutter } else { Seen::Noted }
    }
}

impl Reader for Text {
    fn read(&mut self, line: Line<'_>) -> Seen {
        let Line { number, text } = line;
        if let Some([source, program]) = PROGRAM.parts(text) {
            self.next_target = Target::Program { source: source.into(), program: program.into() };
        } else if let Some([library]) = DOC_TESTS.parts(text) {
            self.next_target = Target::Docs { library: library.into() };
        } else if let Some([size]) = BEGINS.parts(text) {
            let target = std::mem::take(&mut self.next_target);
            let size = size.parse().unwrap_or(u64::MAX);
            self.open.push(Suite { run: Run::starting_at(number), target, size, ..Suite::default() });
        } else if let Some(summary) = text.strip_prefix("test result: ") {
            return self.end(number, summary);
        } else if let Some(run) = cargo::failure_before_tests(line) {
            self.other_runs.push(run);
            return Seen::Noted;
        } else if text.starts_with("  process didn't exit successfully: ") {
            // A program with a harness of its own failed, or one crashed.
            self.other_runs.push(Run::of_fault(number));
            return Seen::Noted;
        } else if let Some(suite) = self.open.last_mut() {
            return suite.read(text);
        } else {
            return Seen::Other;
        }
        self.routine()
    }

    fn finish(mut self: Box<Self>, site: &Site) -> Vec<Run> {
        for mut suite in self.open {
            suite.run.is_unfinished = true;
            self.ended.push(suite);
        }
        let mut units: HashMap<Rc<str>, Rc<str>> = HashMap::new();
        // Suites that may hold tests of one name are one run, so that those are told apart.
        let mut last_unit = None;
        let mut runs: Vec<(Run, Vec<(u64, Case)>)> = Vec::new();
        for mut suite in self.ended {
            let unit: Rc<str> = match &suite.target {
                Target::Unnamed => "".into(),
                Target::Docs { library } => format!("{}/doc", library.replace('-', "_")).into(),
                Target::Program { source, program } => {
                    let known = units.entry(program.clone());
                    known.or_insert_with(|| cargo::target_of(source, program, site).into()).clone()
                }
            };
            let mut cases = suite.take_cases(&unit);
            let may_repeat = !matches!(suite.target, Target::Program { .. }) && last_unit.as_ref() == Some(&unit);
            if let Some((earlier, earlier_cases)) = runs.last_mut()
                && may_repeat
                && earlier.lines.end < suite.run.lines.start
            {
                earlier.absorb(suite.run);
                earlier_cases.append(&mut cases);
            } else {
                runs.push((suite.run, cases));
            }
            last_unit = Some(unit);
        }
        for (mut run, mut cases) in runs {
            cases.sort_by_key(|(line, _)| *line);
            run.cases = cases.into_iter().map(|(_, case)| case).collect();
            self.other_runs.push(run);
        }
        self.other_runs
    }
}
