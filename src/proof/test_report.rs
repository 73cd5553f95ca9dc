//! What a check's test runners reported: a tally, which its receipt keeps, and each test's result, which it does not.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{Run, Status, Table, Witness, junit};

/// The most failures that a receipt names.
const MAX_NAMES: usize = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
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
    /// A receipt that is read from a file has none.
    #[serde(skip)]
    pub(super) details: Option<Arc<Details>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Details {
    pub table: Table,
    /// Some tests passed that the table lacks.
    pub lacks_passes: bool,
    /// It was read from what a filter left of the output.
    pub is_filtered: bool,
    /// There were too many tests to keep.
    pub is_past_limit: bool,
}

/// Two reports are equal if they are stored alike.
impl PartialEq for TestReport {
    fn eq(&self, other: &Self) -> bool {
        self.ran == other.ran
            && self.failed == other.failed
            && self.failures == other.failures
            && self.unfinished == other.unfinished
    }
}

impl Eq for TestReport {}

impl TestReport {
    pub(super) fn of(runs: Vec<Run>) -> Self {
        if runs.is_empty() {
            return Self::default();
        }
        let mut report = Self::default();
        let mut details = Details::default();
        let mut unnamed_failures: u64 = 0;
        for run in runs {
            let named = run.named();
            let counts = run.counts.unwrap_or(named);
            if run.counts.is_some() {
                let extras = run.cases.iter().filter(|case| case.is_extra && case.status.is_red()).count() as u64;
                let ran = counts.passed.saturating_add(counts.failed.max(named.failed) - extras);
                report.ran = Some(report.ran.unwrap_or(0).saturating_add(ran));
            }
            report.unfinished += u64::from(run.is_unfinished);
            unnamed_failures = unnamed_failures.saturating_add(counts.failed.saturating_sub(named.failed));
            details.is_filtered |= run.is_filtered;
            details.lacks_passes |= run.is_filtered || run.is_uncounted || named.passed < counts.passed;
            let Some(failures) = details.table.add(run) else { return Self::past_limit() };
            report.failures.extend(failures);
        }
        report.failed = unnamed_failures.saturating_add(report.failures.len() as u64);
        report.failures = report.failures.into_iter().take(MAX_NAMES).collect();
        report.details = Some(Arc::new(details));
        report
    }

    /// Reads a JUnit report. Gives `None` unless it is well-formed.
    pub fn from_junit(xml: &str) -> Option<Self> {
        junit::read(xml, "").map(|run| Self::of(vec![run]))
    }

    /// The report of a check with more tests than can be kept. It shows nothing, and excuses nothing.
    pub(super) fn past_limit() -> Self {
        let details = Details { is_past_limit: true, lacks_passes: true, ..Details::default() };
        Self { unfinished: 1, details: Some(Arc::new(details)), ..Self::default() }
    }

    /// The named tests that pass here and were red in `without`: by name, or since they could not be built there.
    pub fn witnesses(&self, without: &Self) -> Vec<Witness> {
        match (self.table(), without.table()) {
            (Some(with), Some(without)) => with.red_in(without),
            _ => Vec::new(),
        }
    }

    /// The tests that passed in `before` and are red here.
    pub fn newly_failing(&self, before: &Self) -> Vec<String> {
        before.witnesses(self).into_iter().map(|witness| witness.test).collect()
    }

    /// Whether a known runner ran, and named every test that passed. Only witnesses may then prove a change.
    pub fn names_tests(&self) -> bool {
        self.details.as_ref().is_some_and(|details| !details.lacks_passes)
    }

    /// Whether the runner found no test to run, or not the file that it was given.
    pub fn ran_no_test(&self) -> bool {
        let Some(details) = &self.details else { return false };
        self.ran == Some(0)
            && self.failed == 0
            && self.unfinished == 0
            && !details.lacks_passes
            && !details.table.has_unbuilt()
    }

    pub fn status_of(&self, id: &str) -> Option<Status> {
        self.table()?.status_of(id)
    }

    /// How many tests passed, named or only counted.
    #[cfg(test)]
    pub fn passed_count(&self) -> usize {
        let named = self.statuses().filter(|(_, status)| *status == Status::Passed).count();
        if self.names_tests() { named } else { named.max(self.ran.unwrap_or(0).saturating_sub(self.failed) as usize) }
    }

    /// Every named test, in the order of their ids.
    pub fn statuses(&self) -> impl Iterator<Item = (&str, Status)> {
        self.table().into_iter().flat_map(Table::statuses)
    }

    /// Whether the names account for the whole of a red result.
    pub fn names_every_failure(&self) -> bool {
        let may_lack_some = self.details.as_ref().is_some_and(|details| details.is_filtered);
        !may_lack_some && self.unfinished == 0 && !self.failures.is_empty() && self.failures.len() as u64 >= self.failed
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether any failure stands, that no later try in the same check made good.
    pub(super) fn has_red(&self) -> bool {
        self.failed > self.failures.len() as u64 || self.table().is_some_and(Table::has_red)
    }

    pub(super) fn is_past_limit(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.is_past_limit)
    }

    /// Each id, with what a `known-failures.toml` without ids calls that test.
    pub(super) fn old_names(&self) -> impl Iterator<Item = (&str, &str)> {
        self.table().into_iter().flat_map(Table::old_names)
    }

    fn table(&self) -> Option<&Table> {
        self.details.as_ref().map(|details| &details.table)
    }

    /// Masks the names that are stored. Two that are then alike are one name for two failures, which excuses neither.
    pub(super) fn mask_failures(&mut self, mask: &dyn Fn(&str) -> String) {
        self.failures = self.failures.iter().map(|id| mask(id)).collect();
    }

    /// Marks as flaky each test that ended another way in an earlier run on the same tree.
    pub(super) fn agree_with(&mut self, earlier: &Self) {
        if let Some(details) = &mut self.details {
            Arc::make_mut(details).table.agree_with(earlier.table().unwrap_or(&Table::default()));
        }
    }
}
