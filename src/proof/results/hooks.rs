//! What the hooks write: small scripts, loaded into a runner, that note each result and print nothing.
//!
//! Each start of a runner makes one file, `RUNNER-ANYTHING.jsonl`, with an `Entry` on each line.

use std::collections::HashMap;
use std::rc::Rc;

use serde::Deserialize;

use super::run::{Case, Run, Status};
use super::site::Site;
use super::table::MAX_TESTS;
use crate::host::fs;

/// The variable that names the scratch folder.
pub const RESULTS_VARIABLE: &str = "LOOP_FACTORY_RESULTS";
const MAX_BYTES: u64 = 96 * fs::MIB;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Entry {
    /// `unit` is a path, or the name of a module. `old` is `Case::old_name`.
    Test { unit: String, name: String, status: Ended, old: Option<String> },
    /// The same, for a failed hook or subtest.
    Extra { unit: String, name: String, status: Ended, old: Option<String> },
    /// A file that could not be loaded. `within` is what follows it in the ids of its tests.
    Unbuilt { unit: String, within: Vec<String>, old: Option<String> },
    /// The last entry. `whole` is false if tests were left unrun, or something failed outside any test.
    End { whole: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Ended {
    Passed,
    Skipped,
    Assertion,
    Error,
    Flaky,
}

impl From<Ended> for Status {
    fn from(ended: Ended) -> Self {
        match ended {
            Ended::Passed => Self::Passed,
            Ended::Skipped => Self::Skipped,
            Ended::Assertion => Self::ASSERTION,
            Ended::Error => Self::ERROR,
            Ended::Flaky => Self::Flaky,
        }
    }
}

/// The runs that one runner's hook noted, in the order of their files' names. `None` if they are past the limits.
pub fn runs_of(runner: &str, site: &Site) -> Option<Vec<Run>> {
    let mut runs = Vec::new();
    let mut bytes_left = MAX_BYTES;
    let mut lines = 0;
    for name in fs::names_in(&site.scratch) {
        if !name.starts_with(&format!("{runner}-")) || !name.ends_with(".jsonl") {
            continue;
        }
        let text = fs::read_nofollow(&site.scratch, &name, bytes_left + 1).unwrap_or_default();
        bytes_left = bytes_left.checked_sub(text.len() as u64)?;
        lines += text.lines().count() + 1;
        if lines > 2 * MAX_TESTS {
            return None;
        }
        runs.push(read(&text, site));
    }
    Some(runs)
}

pub fn read(text: &str, site: &Site) -> Run {
    let mut run = Run::default().unfinished();
    let mut units: HashMap<String, Rc<str>> = HashMap::new();
    let mut relative = |unit: String| units.entry(unit).or_insert_with_key(|unit| site.relative(unit).into()).clone();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(Entry::Test { unit, name, status, old }) => {
                run.cases.push(Case { old_name: old, ..Case::new(relative(unit), name, status.into()) });
            }
            Ok(Entry::Extra { unit, name, status, old }) => {
                run.cases.push(Case { old_name: old, ..Case::new(relative(unit), name, status.into()).extra() });
            }
            Ok(Entry::Unbuilt { unit, within, old }) => {
                let unit = relative(unit);
                run.unbuilt.extend(within.iter().map(|joint| format!("{unit}{joint}")));
                run.cases.push(Case { old_name: old, ..Case::unbuilt(unit) });
            }
            Ok(Entry::End { whole }) => {
                run.is_unfinished = !whole;
                run.counts = Some(run.named());
            }
            Err(_) => return run.unfinished(),
        }
    }
    run
}
