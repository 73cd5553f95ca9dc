//! Flags the old tests that the change breaks, where an edit of the tests has hidden that.

use std::collections::HashSet;

use super::test_names;
use crate::base::text;
use crate::proof::rules::{Flag, FlagKind};
use crate::proof::{Outcome, Receipt, Red};

const MOST_NAMED: usize = 3;

/// `old` are the receipts of the base's tests on the candidate's code. `raised` are the flags from the change's text.
pub(super) fn flags(old: &[Receipt], on_base: &[Receipt], raised: &[Flag]) -> Vec<Flag> {
    let is_about_a_test =
        |flag: &&Flag| matches!(flag.kind, FlagKind::TestChanged | FlagKind::TestDeleted | FlagKind::TestSkipped);
    let raised: Vec<&Flag> = raised.iter().filter(is_about_a_test).collect();
    let mut flags = Vec::new();
    let mut broken = Vec::new();
    for receipt in old.iter().filter(|receipt| !receipt.passed() && receipt.outcome != Outcome::Skipped) {
        let Some(before) = on_base.iter().find(|before| before.run == receipt.run) else { continue };
        let failing = receipt.test_report.newly_failing(&before.test_report);
        if failing.is_empty() && before.passed() && raised.is_empty() {
            let command = text::shorten(&text::one_line(&receipt.run), 80);
            let message = format!("`{command}` does not pass with the tests as they were before the change");
            flags.push(Flag::new(FlagKind::TestChanged, message));
        }
        let reds = before.test_report.witnesses(&receipt.test_report);
        let unbuilt: HashSet<String> =
            reds.into_iter().filter(|red| red.red == Red::Build).map(|red| red.test).collect();
        // One changed call keeps its whole file from building, which says nothing new of the other tests there.
        let is_news = |test: &String| {
            let is_unbuilt = unbuilt.contains(test);
            raised.is_empty() || !(is_unbuilt || raised.iter().any(|flag| names(flag, test)))
        };
        broken.extend(failing.into_iter().filter(is_news));
    }
    broken.sort();
    broken.dedup();
    if !broken.is_empty() {
        flags.push(Flag::new(FlagKind::TestChanged, describe(&broken)));
    }
    flags
}

/// Whether a flag is about this test already.
fn names(flag: &Flag, test: &str) -> bool {
    let quoted = flag.message.split('`').nth(1);
    quoted.is_some_and(|name| test_names::has_name(test, name.rsplit([':', '.', '>']).next().unwrap_or(name).trim()))
}

fn describe(broken: &[String]) -> String {
    let named: Vec<String> =
        broken.iter().take(MOST_NAMED).map(|test| format!("`{}`", text::shorten(test, 120))).collect();
    let more = match broken.len() - named.len() {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    let tests = text::count(broken.len(), "old test");
    format!("the change breaks {tests}, which the edit of the tests hides: {}{more}", named.join(", "))
}
