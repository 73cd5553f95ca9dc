//! Compares the checks with a change and without it, and finds the tests that show the difference.

use std::collections::{BTreeMap, BTreeSet};

use super::{Green, Proof};
use crate::base::text;
use crate::proof::rules::{self, ChangeReview};
use crate::proof::{Receipt, Red, Witness, test_names};
use crate::spec::Check;

/// The most witnesses that a judgement lists, since it goes into a tracked record.
const MOST_WITNESSES: usize = 200;

/// The receipts from each tree that the checks ran on.
pub(super) struct Runs<'a> {
    pub with: &'a [Receipt],
    pub on_base: &'a [Receipt],
    /// From the base with the candidate's tests laid over it.
    pub overlaid: &'a [Receipt],
}

/// Sets the proof and the witnesses. Only the spec's `own` checks can give either.
pub(super) fn compare(review: &ChangeReview<'_>, own: &[Check], runs: &Runs<'_>, green: &mut Green) {
    let written = rules::written_tests(review);
    let touches_tests = rules::touches_tests(review);
    let mut witnesses = BTreeMap::new();
    for check in own {
        let Some(with) = steady(runs.with, check) else { continue };
        let sides = Sides { with, on_base: steady(runs.on_base, check), overlaid: steady(runs.overlaid, check) };
        let old = sides.old_witnesses(&written);
        let new = sides.new_witnesses(&written);
        let is_red_on_base = sides.on_base.is_some_and(Receipt::is_real_red) && !review.names_added_test(check);
        let proof = if !touches_tests {
            is_red_on_base.then_some(Proof::BaseRed)
        } else if !old.is_empty() {
            Some(Proof::BaseRed)
        } else if !new.is_empty() {
            Some(Proof::OverlayRed)
        } else if sides.check_stands_in() {
            let command = text::shorten(&text::one_line(&check.run), 60);
            green.unknown.push(format!("`{command}` named no test when it was red, so it stands in for them"));
            Some(if is_red_on_base { Proof::BaseRed } else { Proof::OverlayRed })
        } else {
            None
        };
        if green.proof != Some(Proof::BaseRed) {
            green.proof = proof.or(green.proof);
        }
        for witness in old.into_iter().chain(new) {
            witnesses.insert(witness.test.clone(), witness);
        }
    }
    green.witnesses = witnesses.into_values().collect();
    // A failed assertion says the most, and a failed build the least.
    green.witnesses.sort_by_key(|witness| (witness.red == Red::Build, witness.red == Red::Error));
    green.witnesses.truncate(MOST_WITNESSES);
}

/// A check's receipt, unless it ended in two ways.
fn steady<'r>(receipts: &'r [Receipt], check: &Check) -> Option<&'r Receipt> {
    receipts.iter().find(|receipt| receipt.check == check.id).filter(|receipt| !receipt.flaky)
}

/// One check's receipts.
struct Sides<'a> {
    with: &'a Receipt,
    on_base: Option<&'a Receipt>,
    overlaid: Option<&'a Receipt>,
}

impl Sides<'_> {
    fn red_in(&self, without: Option<&Receipt>) -> Vec<Witness> {
        let Some(without) = without else { return Vec::new() };
        self.with.test_report.witnesses(&without.test_report)
    }

    /// The old tests that failed on the base. One that the candidate rewrote is no longer that test.
    fn old_witnesses(&self, written: &BTreeSet<String>) -> Vec<Witness> {
        let mut witnesses = self.red_in(self.on_base);
        if self.overlaid.is_some() {
            let still_red: BTreeSet<String> = self.red_in(self.overlaid).into_iter().map(|red| red.test).collect();
            witnesses.retain(|witness| still_red.contains(&witness.test) && !is_among(&witness.test, written));
        }
        witnesses
    }

    /// The tests that fail on the overlay. One that passed on the base, and only shares a file that no longer builds
    /// with the candidate's tests, shows nothing.
    fn new_witnesses(&self, written: &BTreeSet<String>) -> Vec<Witness> {
        let mut witnesses = self.red_in(self.overlaid);
        let (Some(on_base), Some(overlaid)) = (self.on_base, self.overlaid) else { return witnesses };
        let passed_before = BTreeSet::from_iter(overlaid.test_report.newly_failing(&on_base.test_report));
        // A base that stopped early may have more old tests than it showed.
        let is_new = |test: &String| on_base.test_report.unfinished == 0 && !passed_before.contains(test);
        witnesses.retain(|Witness { test, red }| *red != Red::Build || is_new(test) || is_among(test, written));
        witnesses
    }

    /// Whether the check was red on the overlay, and had no test to show for it, as after a compiler that runs first.
    fn check_stands_in(&self) -> bool {
        let Some(overlaid) = self.overlaid.filter(|receipt| receipt.is_real_red()) else { return false };
        !overlaid.test_report.names_tests() || !self.with.test_report.names_tests()
    }
}

pub(super) fn is_among(id: &str, names: &BTreeSet<String>) -> bool {
    names.iter().any(|name| test_names::has_name(id, name))
}
