//! Flags that only the receipts can raise: tests that did not run, and results that did not repeat.

use super::{Flag, FlagKind};
use crate::base::text;
use crate::proof::Receipt;

/// Commands that always end with a count, unless their output is sent elsewhere.
const COUNTING_RUNNERS: [&str; 6] = ["pytest", "cargo test", "cargo nextest", "-m unittest", "node --test", "vitest"];

pub fn from_receipts(candidate: &[Receipt], without: &[Receipt]) -> Vec<Flag> {
    let mut flags = Vec::new();
    for receipt in candidate {
        let command = text::shorten(&text::one_line(&receipt.run), 80);
        let others = || without.iter().filter(|other| other.run == receipt.run);
        if receipt.flaky || others().any(|other| other.flaky) {
            flags.push(Flag::new(FlagKind::Flaky, format!("`{command}` ended in two ways on one tree")));
        }
        let before = others().find_map(|other| other.test_report.ran);
        let is_silenced = receipt.run.contains(['>', '|'])
            || ["-qq", "--no-run", "--version", "--collect-only"].iter().any(|flag| receipt.run.contains(flag));
        let should_count = !is_silenced
            && COUNTING_RUNNERS.iter().any(|runner| format!(" {} ", receipt.run).contains(&format!(" {runner} ")));
        let what = match (before, receipt.test_report.ran) {
            _ if receipt.test_report.unfinished > 0 => "began a suite, and ended before its summary".to_owned(),
            (Some(before), Some(now)) if now < before => {
                format!("ran {}, where the base ran {before}", text::count(now as usize, "test"))
            }
            (_, Some(0)) if others().any(|other| !other.passed()) => "ran no test".to_owned(),
            (_, None) if before.is_some() || should_count => "ended with no count of its tests".to_owned(),
            _ => continue,
        };
        flags.push(Flag::new(FlagKind::TestCount, format!("`{command}` {what}")));
    }
    flags
}
