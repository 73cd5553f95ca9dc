//! Flags the old tests that the change breaks, where an edit of the tests has hidden that.

use std::collections::BTreeMap;

use crate::base::text;
use crate::proof::rules::{Flag, FlagKind};
use crate::proof::{Outcome, Receipt, Red, Witness, test_names};

const MOST_NAMED: usize = 3;

/// `old` are the receipts of the base's tests on the candidate's code, and `with` those of its own tests.
///
/// `raised` are the flags from the change's text, which are not said again.
pub(super) fn flags(old: &[Receipt], with: &[Receipt], on_base: &[Receipt], raised: &[Flag]) -> Vec<Flag> {
    let is_about_a_test =
        |flag: &&Flag| matches!(flag.kind, FlagKind::TestChanged | FlagKind::TestDeleted | FlagKind::TestSkipped);
    let raised: Vec<&Flag> = raised.iter().filter(is_about_a_test).collect();
    let mut flags = Vec::new();
    let mut broken = BTreeMap::new();
    for receipt in old.iter().filter(|receipt| !receipt.passed() && receipt.outcome != Outcome::Skipped) {
        let before = of_same_check(on_base, receipt);
        let red_since = |other: Option<&Receipt>| {
            other.into_iter().flat_map(|other| other.test_report.witnesses(&receipt.test_report)).collect()
        };
        let mut reds: Vec<Witness> = red_since(before);
        // These were red on the base too, and only the edit has made them pass.
        let hidden: Vec<Witness> = red_since(of_same_check(with, receipt));
        reds.extend(hidden.into_iter().filter(|hidden| hidden.red != Red::Build));

        let should_pass = before.is_some_and(Receipt::passed) || receipt.is_real_red();
        if reds.is_empty() && should_pass && raised.is_empty() {
            let command = text::shorten(&text::one_line(&receipt.run), 80);
            let message = format!("`{command}` does not pass with the tests as they were before the change");
            flags.push(Flag::new(FlagKind::TestChanged, message));
        }
        for Witness { test, red } in reds {
            // One changed call keeps its whole file from building, which says nothing new of the other tests there.
            if raised.is_empty() || (red != Red::Build && !raised.iter().any(|flag| names(flag, &test))) {
                broken.insert(test, red);
            }
        }
    }
    if !broken.is_empty() {
        flags.push(Flag::new(FlagKind::TestChanged, describe(&broken)));
    }
    flags
}

fn of_same_check<'r>(receipts: &'r [Receipt], receipt: &Receipt) -> Option<&'r Receipt> {
    receipts.iter().find(|other| other.run == receipt.run)
}

/// Whether a flag is about this test already.
fn names(flag: &Flag, test: &str) -> bool {
    let quoted = flag.message.split('`').nth(1);
    quoted.is_some_and(|name| test_names::has_name(test, name.rsplit([':', '.', '>']).next().unwrap_or(name).trim()))
}

fn describe(broken: &BTreeMap<String, Red>) -> String {
    let named: Vec<String> =
        broken.keys().take(MOST_NAMED).map(|test| format!("`{}`", text::shorten(test, 120))).collect();
    let more = match broken.len() - named.len() {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    let tests = text::count(broken.len(), "old test");
    let fate = if broken.values().all(|red| *red == Red::Build) { "no longer build" } else { "fail" };
    format!("without the edit of the tests, {tests} would {fate}: {}{more}", named.join(", "))
}
