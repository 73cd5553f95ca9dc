//! unittest, and the runners that are built on it. Its text is read for where the hook does not reach.

use std::collections::BTreeSet;

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{Case, Counts, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner};

/// A test as unittest shows it: `test_b (m.C.test_b) [a subtest]`. Before Python 3.11 it is `test_b (m.C)`.
static SHOWN: Pattern = Pattern::new(" (", r"^([\w.]+) \(([\w.]+)\)(.*)$");
static VERBOSE: Pattern = Pattern::new(" ... ", r"^(.*) \.\.\. (ok|skipped .*|expected failure)$");
static TOTAL: Pattern = Pattern::new("Ran ", r"^Ran ([0-9]+) tests? in [0-9.]+s$");
static VERDICT: Pattern = Pattern::new("", r"^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$");

pub struct Unittest;

impl TestRunner for Unittest {
    fn name(&self) -> &'static str {
        "unittest"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        hook::runs_module(command, "unittest")
    }

    fn always_counts(&self, _: &Command) -> bool {
        true
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        hook::ask(request)
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Default)]
struct Text {
    run: Option<Run>,
    /// A test with a docstring is named on the line before its result.
    just_named: Option<String>,
    /// The ids of the failures so far, and how many lines reported one.
    red: BTreeSet<String>,
    red_lines: u64,
    total: Option<u64>,
    ended: Vec<Run>,
}

impl Text {
    fn add(&mut self, line: usize, shown: &str, status: Status) -> Seen {
        let Some([method, place, subtest]) = SHOWN.parts(shown) else { return Seen::Other };
        let run = self.run.get_or_insert_with(|| Run::starting_at(line));
        self.red_lines += u64::from(status.is_red());
        if let Some(rest) = place.strip_prefix("unittest.loader._FailedTest") {
            let module = rest.strip_prefix('.').unwrap_or(method);
            run.unbuilt.extend([format!("{module}::"), format!("{module}.")]);
            run.cases.push(Case::unbuilt(module).once_called(shown));
            return Seen::Noted;
        }
        let class = place.strip_suffix(&format!(".{method}")).unwrap_or(place);
        let (module, name) = match class.rsplit_once('.') {
            Some((module, class)) if !method.ends_with("Module") => (module, format!("{class}.{method}")),
            _ => (class, method.to_owned()),
        };
        if !subtest.is_empty() {
            run.cases.push(Case::new(module, format!("{name}{subtest}"), status).once_called(shown).extra());
        }
        let mut case = Case::new(module, name, status).once_called(&shown[..shown.len() - subtest.len()]);
        case.is_extra = method.starts_with("setUp") || method.starts_with("tearDown");
        if !status.is_red() || self.red.insert(case.id()) {
            run.cases.push(case);
        }
        Seen::Noted
    }

    fn end(&mut self, line: usize, total: u64, details: &str) {
        let count = |kinds: &[&str]| -> u64 {
            let pairs = details.split(", ").filter_map(|pair| pair.split_once('='));
            let numbers = pairs.filter(|(kind, _)| kinds.contains(kind)).filter_map(|(_, number)| number.parse().ok());
            numbers.fold(0, u64::saturating_add)
        };
        let run = self.run.take().unwrap_or(Run::starting_at(line));
        let unnamed = count(&["failures", "errors", "unexpected successes"]).saturating_sub(self.red_lines);
        let unbuilt = run.cases.iter().filter(|case| case.status == Status::BUILD).count();
        let not_passed = count(&["skipped", "expected failures"]).saturating_add((self.red.len() + unbuilt) as u64);
        let counts = Counts {
            passed: total.saturating_sub(not_passed).saturating_sub(unnamed),
            failed: run.named().failed.saturating_add(unnamed),
        };
        self.ended.push(run.ended(line, counts));
        self.red.clear();
        self.red_lines = 0;
    }
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        let just_named = self.just_named.take();
        if let Some(shown) = text.strip_prefix("FAIL: ") {
            return self.add(number, shown, Status::ASSERTION);
        }
        if let Some(shown) = text.strip_prefix("ERROR: ") {
            return self.add(number, shown, Status::ERROR);
        }
        if let Some([shown, word]) = VERBOSE.parts(text) {
            let status = if word == "ok" { Status::Passed } else { Status::Skipped };
            let shown = if SHOWN.fits(shown) { shown } else { just_named.as_deref().unwrap_or_default() };
            return self.add(number, shown, status);
        }
        if let Some([total]) = TOTAL.parts(text) {
            self.total = total.parse().ok();
        } else if let Some(total) = self.total
            && let Some([details]) = VERDICT.parts(text)
        {
            self.total = None;
            self.end(number, total, details);
            return Seen::Noted;
        } else if text.ends_with(')') && SHOWN.fits(text) {
            self.just_named = Some(text.to_owned());
        }
        Seen::Other
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        self.ended.extend(self.run.map(Run::unfinished));
        self.ended
    }
}
