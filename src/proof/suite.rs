//! The checks that a spec must pass: its own, then the project's regression checks.

use std::collections::BTreeSet;

use super::KnownFailures;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::spec::{Check, Spec};

#[derive(Debug, Clone, Default)]
pub struct Suite {
    /// The spec's own checks. Only these can prove a change.
    pub own: Vec<Check>,
    pub regression: Vec<Check>,
    known_failures: BTreeSet<String>,
}

impl Suite {
    pub fn of(spec: Option<&Spec>, settings: &Settings, project: &Project) -> Result<Self> {
        let own = spec.map(|spec| spec.verification.checks().to_vec()).unwrap_or_default();
        Ok(Self { own, regression: settings.regression.0.clone(), known_failures: KnownFailures::load(project)?.tests })
    }

    pub fn known_failures(&self) -> &BTreeSet<String> {
        &self.known_failures
    }

    /// Whether two commands differ only in their options.
    pub fn same_tests(one: &str, other: &str) -> bool {
        let operands = |line| str::split_whitespace(line).filter(|word| !word.starts_with('-'));
        operands(one).eq(operands(other))
    }

    /// Every check, in order. A regression check that the spec repeats runs once.
    pub fn checks(&self) -> Vec<Check> {
        let repeats = |check: &&Check| {
            self.own.iter().any(|own| (&own.run, &own.env, &own.junit) == (&check.run, &check.env, &check.junit))
        };
        self.own.iter().chain(self.regression.iter().filter(|check| !repeats(check))).cloned().collect()
    }

    /// The known failures, if this check runs the whole suite. A check that picks out tests means those tests.
    pub(super) fn excused_for(&self, check: &Check) -> Option<&BTreeSet<String>> {
        self.regression.iter().any(|whole| Self::same_tests(&whole.run, &check.run)).then_some(&self.known_failures)
    }
}
