//! What a test runner's output says: how many tests ran, and which failed.
//!
//! It never turns an exit code of zero into a failure. It raises flags, and tells known failures from new ones.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::language;
use super::results::{Output, OutputLine};
use crate::base::text;

const MAX_NAMES: usize = 2000;
const MAX_LINE: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Tally")]
pub struct TestReport {
    /// Passed and failed, but not skipped. `None` if no runner gave a summary.
    pub ran: Option<u64>,
    /// By the runner's own count, which may be more than it named.
    pub failed: u64,
    pub failures: BTreeSet<String>,
    /// Suites that began and gave no summary, or could not be built.
    pub unfinished: u64,
}

/// The output patterns of every language, compiled.
struct Patterns {
    /// All of `each`, to find in one pass which of them fits.
    any: RegexSet,
    each: Vec<(OutputLine, Regex)>,
    count: Regex,
    /// What a tool puts before each line of a runner's output.
    prefix: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let mut lines: Vec<(OutputLine, &str)> = outputs().flat_map(|output| output.output).copied().collect();
    lines.sort_by_key(|(meaning, _)| *meaning);
    let prefixes: Vec<&str> = outputs().flat_map(|output| output.output_prefixes).copied().collect();
    Patterns {
        any: RegexSet::new(lines.iter().map(|(_, pattern)| ascii(pattern))).expect("the built-in patterns are valid"),
        each: lines.iter().map(|(meaning, pattern)| (*meaning, compile(pattern))).collect(),
        count: compile(r"(\d+) (pass|fail|error)|(pass|fail) (\d+)"),
        prefix: compile(&prefixes.join("|")),
    }
});

pub(super) fn outputs() -> impl Iterator<Item = Output> {
    language::each(|language| language.test_runners()).map(|runner| runner.output())
}

fn ascii(pattern: &str) -> String {
    pattern.replace(r"\d+", "[0-9]+").replace(r"\w+", "[0-9A-Z_a-z]+")
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&ascii(pattern)).expect("the built-in patterns are valid")
}

impl TestReport {
    /// Takes in one line of a check's output.
    pub fn read(&mut self, line: &str) {
        if line.len() > MAX_LINE || line.is_empty() {
            return;
        }
        let plain = text::inert(line);
        let start = PATTERNS.prefix.find(&plain).map_or(0, |prefix| prefix.end());
        let line = plain[start..].trim();
        let Some(place) = PATTERNS.any.matches(line).iter().next() else { return };
        let (meaning, pattern) = &PATTERNS.each[place];
        let captured = pattern.captures(line).and_then(|captures| captures.get(1)).map_or("", |found| found.as_str());
        match meaning {
            OutputLine::Begins | OutputLine::Broken => self.unfinished += 1,
            OutputLine::Ends => {
                self.unfinished = self.unfinished.saturating_sub(1);
                self.add_counts(captured);
            }
            OutputLine::Summary => self.add_counts(captured),
            OutputLine::Total => self.add_ran(captured.parse().unwrap_or(0)),
            OutputLine::Failure => self.add_failure(captured),
        }
    }

    fn add_counts(&mut self, summary: &str) {
        self.add_ran(0);
        for found in PATTERNS.count.captures_iter(summary) {
            let either = |first, second| found.get(first).or(found.get(second)).map_or("", |part| part.as_str());
            let number = either(1, 4).parse().unwrap_or(0);
            let kind = either(2, 3);
            if kind != "error" {
                self.add_ran(number);
            }
            if kind != "pass" {
                self.failed = self.failed.saturating_add(number);
            }
        }
    }

    fn add_ran(&mut self, number: u64) {
        self.ran = Some(self.ran.unwrap_or(0).saturating_add(number));
    }

    fn add_failure(&mut self, name: &str) {
        if self.failures.len() < MAX_NAMES {
            self.failures.insert(name.to_owned());
        } else {
            self.unfinished += 1;
        }
    }

    /// Reads a JUnit report. Gives `None` unless it is well-formed.
    pub fn from_junit(xml: &str) -> Option<Self> {
        let document = roxmltree::Document::parse(xml).ok()?;
        let mut test_report = Self { ran: Some(0), ..Self::default() };
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
            test_report.add_ran(u64::from(!has("skipped")));
            if has("failure") || has("error") {
                let parts: Vec<&str> = ["classname", "name"].iter().filter_map(|key| case.attribute(*key)).collect();
                test_report.add_failure(&parts.join("::"));
                test_report.failed += 1;
            }
        }
        Some(test_report)
    }

    /// Whether the names account for the whole of a red result.
    pub fn names_every_failure(&self) -> bool {
        self.unfinished == 0 && !self.failures.is_empty() && self.failures.len() as u64 >= self.failed
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn test_report(output: &str) -> TestReport {
        let mut test_report = TestReport::default();
        for line in output.lines() {
            test_report.read(line);
        }
        test_report
    }

    #[test]
    fn each_runner_s_count_and_failures_are_read() {
        for (output, ran, failure) in [
            (
                "running 3 tests\ntest a::b ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 1 ignored",
                Some(2),
                "a::b",
            ),
            (
                "FAILED t/test_a.py::test_b[x y] - assert 1\n1 failed, 4 passed, 2 skipped in 0.1s",
                Some(5),
                "t/test_a.py::test_b[x y]",
            ),
            ("ERROR t/test_a.py\n\x1b[31m=== 2 passed, 1 error in 61.02s (0:01:01) ===\x1b[0m", Some(2), "t/test_a.py"),
            ("FAIL: test_b (m.C.test_b)\nRan 7 tests in 0.001s", Some(7), "test_b (m.C.test_b)"),
            ("packages/a test: not ok 2 - adds\npackages/a test: # pass 1\npackages/a test: # fail 1", Some(2), "adds"),
            ("✖ adds (1.2ms)\nℹ pass 2\nℹ fail 1", Some(3), "adds"),
            ("  ● sums › adds\nTests:       1 failed, 3 passed, 4 total", Some(4), "sums › adds"),
            (" FAIL  a.test.ts > adds\n      Tests  1 failed | 3 passed (4)", Some(4), "a.test.ts > adds"),
            ("--- FAIL: TestAdd (0.00s)\nFAIL", None, "TestAdd"),
        ] {
            let test_report = test_report(output);
            assert_eq!(
                (test_report.ran, Vec::from_iter(test_report.failures.clone())),
                (ran, vec![failure.to_owned()]),
                "{output}"
            );
            assert!(test_report.names_every_failure(), "{output}");
        }
    }

    #[test]
    fn a_suite_that_stops_early_or_does_not_build_is_not_explained_by_its_names() {
        let whole = "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n";
        for rest in ["running 2 tests", "error: could not compile `x`", "test result: FAILED. 0 passed; 1 failed"] {
            assert!(!test_report(&format!("{whole}{rest}")).names_every_failure(), "{rest}");
        }
    }

    #[test]
    fn a_line_that_fits_two_languages_is_read_by_its_meaning_and_not_by_their_order() {
        // Mocha's summary would also fit, and would leave pytest's suite open.
        let test_report = test_report("=== test session starts ===\n2 passing in 0.1s");
        assert_eq!((test_report.ran, test_report.unfinished), (Some(2), 0));
    }

    #[test]
    fn junit_names_failures_and_errors_and_leaves_out_skips() {
        let xml = r#"<testsuites><testsuite><testcase classname="m" name="a"/><testcase name="s"><skipped/></testcase>
            <testcase classname="m" name="b &amp; c"><error/></testcase></testsuite></testsuites>"#;
        let test_report = TestReport::from_junit(xml).unwrap();
        assert_eq!((test_report.ran, test_report.failures.first().unwrap().as_str()), (Some(2), "m::b & c"));
        assert_eq!(TestReport::from_junit(&xml[..60]), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn counts_add_up_across_suites_whatever_lies_between(suites in prop::collection::vec((0..99u64, 0..99u64, "[ -~é]{0,30}"), 1..5)) {
            let suite = |(passed, failed, noise): &(u64, u64, String)| {
                format!("running 1 test\n> {noise}\ntest result: ok. {passed} passed; {failed} failed; 3 ignored\n")
            };
            let read = test_report(&suites.iter().map(suite).collect::<String>());
            prop_assert_eq!(read.ran, Some(suites.iter().map(|(passed, failed, _)| passed + failed).sum()));
            prop_assert_eq!(read.unfinished, 0);
        }
    }
}
