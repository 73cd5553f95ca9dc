//! The checks that a spec must pass: its own, then the project's regression checks, linters and hook.

use std::collections::BTreeSet;

use super::{KnownFailures, TestReport};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::spec::{Check, HookCall, Spec};

#[derive(Debug, Clone, Default)]
pub struct Suite {
    /// The spec's own checks. Only these can prove a change.
    pub own: Vec<Check>,
    pub regression: Vec<Check>,
    /// The linters, less any that is among the checks above.
    pub lint: Vec<Check>,
    /// The pre-commit hook's line. Only a run has it, since only a run is sure of a private checkout.
    hook: Option<String>,
    known: KnownFailures,
}

/// Options whose value changes how tests are run or shown, and not which.
const INCIDENTAL_OPTIONS: [&str; 20] = [
    "tb",
    "color",
    "colour",
    "durations",
    "cov",
    "cov-report",
    "junitxml",
    "junit-xml",
    "timeout",
    "count",
    "parallel",
    "coverprofile",
    "covermode",
    "jobs",
    "test-threads",
    "maxWorkers",
    "reporter",
    "test-reporter",
    "format",
    "verbosity",
];

impl Suite {
    pub fn new(own: Vec<Check>, settings: &Settings, known: KnownFailures) -> Self {
        let regression = settings.regression.0.clone();
        let mut lint = settings.lint.0.clone();
        lint.retain(|check| own.iter().chain(&regression).all(|other| other.run != check.run));
        Self { own, regression, lint, hook: None, known }
    }

    pub fn of(spec: Option<&Spec>, settings: &Settings, project: &Project) -> Result<Self> {
        let own = spec.map(|spec| spec.verification.checks().to_vec()).unwrap_or_default();
        Ok(Self::new(own, settings, KnownFailures::load(project)?))
    }

    pub fn with_hook(self, line: Option<&str>) -> Self {
        Self { hook: line.map(str::to_owned), ..self }
    }

    /// The linters, and then the hook with the change from `base` to `commit` staged.
    pub fn lint_checks(&self, base: &CommitId, commit: &CommitId) -> Vec<Check> {
        let hook = self.hook.iter().map(|line| Check {
            hook: Some(HookCall::PreCommit { base: base.clone(), commit: commit.clone() }),
            ..Check::shell("commit-hook", line)
        });
        self.lint.iter().cloned().chain(hook).collect()
    }

    pub fn known_failures(&self) -> &BTreeSet<String> {
        &self.known.tests
    }

    /// The ids of a report's failures that are known.
    pub fn known_among(&self, report: &TestReport) -> BTreeSet<String> {
        self.known.among(report).ids
    }

    /// Whether two commands differ only in options that pick no tests.
    pub fn same_tests(one: &str, other: &str) -> bool {
        let operands = |line| str::split_whitespace(line).filter(|word| may_pick_tests(word));
        operands(one).eq(operands(other))
    }

    /// Every check but the linters and the hook, in order. A regression check that the spec repeats runs once.
    pub fn checks(&self) -> Vec<Check> {
        let repeats = |check: &&Check| {
            self.own.iter().any(|own| (&own.run, &own.env, &own.junit) == (&check.run, &check.env, &check.junit))
        };
        self.own.iter().chain(self.regression.iter().filter(|check| !repeats(check))).cloned().collect()
    }

    /// The tests whose failure this check overlooks.
    pub fn overlooked_by(&self, check: &Check) -> Option<&BTreeSet<String>> {
        self.excused_for(check).map(|known| &known.tests).filter(|tests| !tests.is_empty())
    }

    /// The known failures, if this check runs the whole suite. A check that picks out tests means those tests.
    pub(super) fn excused_for(&self, check: &Check) -> Option<&KnownFailures> {
        self.regression.iter().any(|whole| Self::same_tests(&whole.run, &check.run)).then_some(&self.known)
    }
}

/// Whether a word is an operand, or an option with its value attached, as in `-run=TestX` and `-kdiscount`.
fn may_pick_tests(word: &str) -> bool {
    if !word.starts_with('-') {
        return true;
    }
    match word.split_once('=') {
        Some((option, _)) => !INCIDENTAL_OPTIONS.contains(&option.trim_start_matches('-')),
        None => word.starts_with("-k") || word.contains(['"', '\'']),
    }
}
