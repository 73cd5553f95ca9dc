//! What one start of a runner reported.

use std::ops::Range;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a test was red.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Red {
    Assertion,
    /// It raised or panicked, other than by a failed assertion.
    Error,
    /// Its file, crate or package could not be compiled, imported or collected.
    Build,
}

impl Red {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Assertion => "failed an assertion",
            Self::Error => "met an error",
            Self::Build => "did not build",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Passed,
    /// It was passed over, or failed as it is marked to.
    Skipped,
    Red(Red),
    /// It ended in two ways on one tree.
    Flaky,
}

impl Status {
    pub const ASSERTION: Self = Self::Red(Red::Assertion);
    pub const ERROR: Self = Self::Red(Red::Error);
    pub const BUILD: Self = Self::Red(Red::Build);

    pub fn is_red(self) -> bool {
        matches!(self, Self::Red(_))
    }
}

/// One test's result. With no name, it is that of a whole file.
#[derive(Debug, Clone)]
pub struct Case {
    /// The file, crate or package that holds it.
    pub unit: Rc<str>,
    pub name: String,
    pub status: Status,
    /// What a `known-failures.toml` without ids calls it.
    pub old_name: Option<String>,
    /// It is named only when it fails, as a whole file, a hook or a subtest may be. It counts as no test.
    pub is_extra: bool,
}

impl Case {
    pub fn new(unit: impl Into<Rc<str>>, name: impl Into<String>, status: Status) -> Self {
        Self { unit: unit.into(), name: name.into(), status, old_name: None, is_extra: false }
    }

    /// A file that could not be loaded.
    pub fn unbuilt(file: impl Into<Rc<str>>) -> Self {
        Self::new(file, "", Status::BUILD).extra()
    }

    pub fn extra(self) -> Self {
        Self { is_extra: true, ..self }
    }

    pub fn once_called(self, old_name: impl Into<String>) -> Self {
        Self { old_name: Some(old_name.into()), ..self }
    }

    pub fn id(&self) -> String {
        if self.unit.is_empty() || self.name.is_empty() {
            return format!("{}{}", self.unit, self.name);
        }
        format!("{}::{}", self.unit, self.name)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Run {
    /// The lines of output that it spans. A run within another's lines was started by one of that one's tests.
    pub lines: Range<usize>,
    pub cases: Vec<Case>,
    /// How the ids start of the tests that could not be built.
    pub unbuilt: Vec<String>,
    /// Its summary's own counts, which may be more than it named.
    pub counts: Option<Counts>,
    /// It says that tests passed, and neither which nor how many.
    pub is_uncounted: bool,
    /// It was read from what a filter left of the output.
    pub is_filtered: bool,
    /// It ended before its last test, or failed in a way that belongs to no test.
    pub is_unfinished: bool,
    /// It is a failure before or after the tests, of which a hook knows nothing.
    pub is_beyond_hooks: bool,
}

impl Run {
    pub fn starting_at(line: usize) -> Self {
        Self { lines: line..line, ..Self::default() }
    }

    /// A runner that found nothing to run.
    pub fn of_no_tests(line: usize) -> Self {
        Self::starting_at(line).ended(line, Counts::default())
    }

    /// A build that failed, so that nothing ran.
    pub fn of_unbuilt(line: usize, unbuilt: Vec<String>) -> Self {
        Self { unbuilt, ..Self::of_fault(line) }
    }

    /// A failure that is no test's, such as too little coverage.
    pub fn of_fault(line: usize) -> Self {
        Self { is_unfinished: true, is_beyond_hooks: true, ..Self::starting_at(line) }
    }

    pub fn ended(self, line: usize, counts: Counts) -> Self {
        Self { lines: self.lines.start..line, counts: Some(counts), ..self }
    }

    pub fn unfinished(self) -> Self {
        Self { is_unfinished: true, ..self }
    }

    /// Takes in the results of a later run, but not its lines.
    pub fn absorb(&mut self, later: Self) {
        if let Some(more) = later.counts {
            let counts = self.counts.get_or_insert_default();
            counts.passed = counts.passed.saturating_add(more.passed);
            counts.failed = counts.failed.saturating_add(more.failed);
        }
        self.cases.extend(later.cases);
        self.unbuilt.extend(later.unbuilt);
        self.is_uncounted |= later.is_uncounted;
        self.is_unfinished |= later.is_unfinished;
    }

    /// The counts of the tests that it names.
    pub fn named(&self) -> Counts {
        let count = |wanted: fn(Status) -> bool| self.cases.iter().filter(|case| wanted(case.status)).count() as u64;
        Counts {
            passed: count(|status| matches!(status, Status::Passed | Status::Flaky)),
            failed: count(Status::is_red),
        }
    }

    pub fn reports_failure(&self) -> bool {
        self.counts.is_some_and(|counts| counts.failed > 0) || self.cases.iter().any(|case| case.status.is_red())
    }
}
