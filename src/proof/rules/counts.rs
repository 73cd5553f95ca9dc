//! Flags that only the receipts can raise: tests that did not run, and results that did not repeat.

mod missed;
#[cfg(test)]
mod tests;

use missed::{ChangedText, Missed};

use super::{ChangeReview, Flag, FlagKind};
use crate::base::text;
use crate::host::mask;
use crate::proof::Receipt;
use crate::proof::check_line::CheckLine;

/// How many tests a flag names.
const MOST_NAMED: usize = 5;

/// Compares the candidate's receipts with those of the same commands on the base.
///
/// With no change to read, a test that is gone counts only if the total fell.
pub fn from_receipts(candidate: &[Receipt], on_base: &[Receipt]) -> Vec<Flag> {
    compare(candidate, on_base, None)
}

/// The same, and also a test that no longer runs although the change leaves it as it was written.
pub fn from_tests(candidate: &[Receipt], on_base: &[Receipt], review: &ChangeReview<'_>) -> Vec<Flag> {
    compare(candidate, on_base, Some(&ChangedText::of(review)))
}

fn compare(candidate: &[Receipt], on_base: &[Receipt], change: Option<&ChangedText<'_>>) -> Vec<Flag> {
    let mut flags = Vec::new();
    for receipt in candidate {
        let command = text::shorten(&text::one_line(&receipt.run), 80);
        let mut raise = |kind, fault: String| flags.push(Flag::new(kind, format!("`{command}` {fault}")));
        let others: Vec<&Receipt> = on_base.iter().filter(|other| other.run == receipt.run).collect();
        if receipt.flaky || others.iter().any(|other| other.flaky) {
            raise(FlagKind::Flaky, "ended in two ways on one tree".into());
        }
        let named_base = others.iter().find(|other| other.test_report.names_tests());
        let missed = match named_base {
            Some(base) if receipt.test_report.names_tests() => {
                Missed::since(&base.test_report, &receipt.test_report, change)
            }
            _ => Missed::default(),
        };
        if !missed.skipped.is_empty() {
            raise(FlagKind::TestSkipped, format!("now skips {}", listed(&missed.skipped)));
        }
        let no_longer_runs = (!missed.gone.is_empty()).then(|| format!("no longer runs {}", listed(&missed.gone)));
        let faults: Vec<String> = count_fault(receipt, &others).into_iter().chain(no_longer_runs).collect();
        if !faults.is_empty() {
            raise(FlagKind::TestCount, faults.join(", and "));
        }
    }
    flags
}

fn count_fault(receipt: &Receipt, others: &[&Receipt]) -> Option<String> {
    if receipt.test_report.is_past_limit() {
        return Some("reported more tests than can be kept, so its results are unknown".into());
    }
    // A green base that reads the same way shows how this project's output always looks.
    let is_usual = |other: &&Receipt| other.passed() && other.test_report.unfinished >= receipt.test_report.unfinished;
    if receipt.test_report.unfinished > 0 && !others.iter().any(is_usual) {
        return Some("began a suite, and ended before its summary".into());
    }
    let before = others.iter().find_map(|other| other.test_report.ran);
    match (before, receipt.test_report.ran) {
        (Some(before), Some(now)) if now < before => {
            Some(format!("ran {}, where the base ran {before}", text::count(now as usize, "test")))
        }
        (_, Some(0)) if others.iter().any(|other| !other.passed()) => Some("ran no test".into()),
        (_, None) if before.is_some() || CheckLine::new(&receipt.run).always_counts() => {
            Some("ended with no count of its tests".into())
        }
        _ => None,
    }
}

fn listed(ids: &[&str]) -> String {
    let named: Vec<String> = ids.iter().take(MOST_NAMED).map(|id| format!("`{}`", mask::excerpt(id, 200))).collect();
    match ids.len().saturating_sub(MOST_NAMED) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
