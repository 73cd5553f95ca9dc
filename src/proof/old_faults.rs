//! Tells whether a linter that is red with a change has found anything that it did not find without it.
//!
//! Linters print in many forms, so this reads only what they share: the names of files, and a line for each fault.

use super::reading::KEPT_BYTES;
use super::results::Pattern;
use super::{Outcome, Receipt};

/// As in `a.py:3:1`, `  3:1  error`, `a.ts(3,1)` and `a.go:3:`.
static POSITION: Pattern = Pattern::new("", r"\w:\d+:|\d:\d|\(\d+,\d+\)");

/// Whether the change is not to blame. `changed` are its files, from the folder in which the check ran.
pub fn are_all_old(with: &Receipt, without: &Receipt, changed: &[&str]) -> bool {
    if with.outcome != without.outcome {
        return false;
    }
    if with.outcome != Outcome::Failed {
        return true;
    }
    if with.test_report.names_every_failure() {
        return with.test_report.failures.is_subset(&without.test_report.failures);
    }
    has_no_new_fault(&with.output, &without.output, changed)
}

fn has_no_new_fault(with: &str, without: &str, changed: &[&str]) -> bool {
    if changed.iter().any(|path| with.contains(path) && !without.contains(path)) {
        return false;
    }
    // Only the end of a long output is kept, and lines cannot be counted in that.
    if without.len() > KEPT_BYTES * 3 / 4 {
        return true;
    }
    let (now, before) = (faults_in(with), faults_in(without));
    let is_alike = now.is_empty() || now.iter().any(|fault| before.contains(fault));
    is_alike && now.len() <= before.len()
}

/// The lines that give a position, or else all lines. They lose their numbers, which an edit above would change.
fn faults_in(output: &str) -> Vec<String> {
    let has_positions = output.lines().any(|line| POSITION.fits(line));
    let lines = output.lines().filter(|line| !has_positions || POSITION.fits(line));
    let bare = lines.map(|line| line.replace(|letter: char| letter.is_ascii_digit() || letter.is_whitespace(), ""));
    bare.filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_new_in_a_file_that_was_clean_or_beside_the_old_ones() {
        let before = "./old.js\n  3:1  error  no-var\n\n1 problem";
        for (now, is_old) in [
            (before, true),
            ("./old.js\n  14:1  error  no-var\n\n1 problem", true),
            ("./old.js\n  3:1  error  no-var\n  4:1  error  no-var\n\n2 problems", false),
            ("./old.js\n  3:1  error  no-undef\n\n1 problem", false),
            ("./new.js\n  3:1  error  no-var\n\n1 problem", false),
        ] {
            assert_eq!(has_no_new_fault(now, before, &["old.js", "new.js"]), is_old, "{now}");
        }
    }

    #[test]
    fn a_list_of_files_may_shrink_but_not_grow() {
        let before = "[warn] a.js\n[warn] b.js\n[warn] Code style issues found in 2 files.";
        assert!(has_no_new_fault("[warn] a.js\n[warn] Code style issues found in the above file.", before, &["b.js"]));
        assert!(!has_no_new_fault(&format!("[warn] c.js\n{before}"), before, &["settings.json"]));
    }
}
