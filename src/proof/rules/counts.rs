//! Flags that only the receipts can raise: tests that did not run, and results that did not repeat.

use super::{Flag, FlagKind};
use crate::base::text;
use crate::proof::Receipt;
use crate::proof::check_line::CheckLine;

/// Compares the candidate's receipts with those of the same commands without its change.
pub fn from_receipts(candidate: &[Receipt], without: &[Receipt]) -> Vec<Flag> {
    let mut flags = Vec::new();
    for receipt in candidate {
        let command = text::shorten(&text::one_line(&receipt.run), 80);
        let others: Vec<&Receipt> = without.iter().filter(|other| other.run == receipt.run).collect();
        if receipt.flaky || others.iter().any(|other| other.flaky) {
            flags.push(Flag::new(FlagKind::Flaky, format!("`{command}` ended in two ways on one tree")));
        }
        if let Some(fault) = count_fault(receipt, &others) {
            flags.push(Flag::new(FlagKind::TestCount, format!("`{command}` {fault}")));
        }
    }
    flags
}

fn count_fault(receipt: &Receipt, others: &[&Receipt]) -> Option<String> {
    if receipt.test_report.unfinished > 0 {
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
