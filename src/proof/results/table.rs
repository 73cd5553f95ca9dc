//! Every test that one check named, by its id, and how two such tables compare.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::{Red, Run, Status};
use crate::host::mask;

/// Past this many tests in one check, its results are unknown.
pub const MAX_TESTS: usize = 250_000;
/// The same, for the length of all their ids.
const MAX_ID_BYTES: usize = 48 << 20;

/// A named test that passes with a change, and is red without it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    pub test: String,
    pub red: Red,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Row {
    status: Status,
    old_name: Option<String>,
    is_extra: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Table {
    rows: BTreeMap<String, Row>,
    /// How the ids start of the tests that could not be built.
    unbuilt: BTreeSet<String>,
    id_bytes: usize,
}

impl Table {
    /// Takes in a run, and gives the ids of its failures. `None` if the table is now past its limits.
    ///
    /// Within a run, the second test of one name is `NAME #2`. In a later run, the same id is the same test again.
    pub fn add(&mut self, run: Run) -> Option<Vec<String>> {
        let mut failures = Vec::new();
        let mut repeats: HashMap<String, usize> = HashMap::new();
        for case in run.cases {
            let mut id = case.id();
            // A test may itself be called `NAME #2`.
            while let Some(seen) = repeats.get_mut(&id) {
                *seen += 1;
                id = format!("{id} #{seen}");
            }
            repeats.insert(id.clone(), 1);
            self.id_bytes += id.len();
            if self.rows.len() >= MAX_TESTS || self.id_bytes > MAX_ID_BYTES {
                return None;
            }
            if case.status.is_red() {
                failures.push(id.clone());
            }
            let old_name = case.old_name.filter(|old_name| *old_name != id);
            let row = self.rows.entry(id).or_insert(Row { status: case.status, old_name, is_extra: case.is_extra });
            row.status = after(row.status, case.status);
        }
        self.unbuilt.extend(run.unbuilt);
        Some(failures)
    }

    /// How a test ended, by its own name or with its file, crate or package.
    pub fn status_of(&self, id: &str) -> Option<Status> {
        if let Some(row) = self.rows.get(id) {
            return Some(row.status);
        }
        let ends = id.match_indices(['/', ':', '.', '$']).map(|(place, _)| place + 1);
        let mut starts = std::iter::once(0).chain(ends).map(|end| &id[..end]);
        starts.any(|start| self.unbuilt.contains(start)).then_some(Status::BUILD)
    }

    pub fn statuses(&self) -> impl Iterator<Item = (&str, Status)> {
        self.rows.iter().filter(|(_, row)| !row.is_extra).map(|(id, row)| (id.as_str(), row.status))
    }

    /// Whether a test is red, and the last of its name too: some reports list each try as a test of its own.
    pub fn has_red(&self) -> bool {
        let has_next_try = |id: &str| match id.rsplit_once(" #").map(|(name, number)| (name, number.parse::<u32>())) {
            Some((name, Ok(number))) => self.rows.contains_key(&format!("{name} #{}", u64::from(number) + 1)),
            _ => self.rows.contains_key(&format!("{id} #2")),
        };
        self.rows.iter().any(|(id, row)| row.status.is_red() && !has_next_try(id))
    }

    /// Each id, with what a `known-failures.toml` without ids calls that test.
    pub fn old_names(&self) -> impl Iterator<Item = (&str, &str)> {
        self.rows.iter().map(|(id, row)| (id.as_str(), row.old_name.as_deref().unwrap_or(id)))
    }

    pub fn has_unbuilt(&self) -> bool {
        !self.unbuilt.is_empty()
    }

    /// The tests that pass here and are red in the other.
    pub fn red_in(&self, other: &Self) -> Vec<Witness> {
        let mut found = Vec::new();
        for (id, status) in self.statuses() {
            if status == Status::Passed
                && let Some(Status::Red(red)) = other.status_of(id)
            {
                found.push(Witness { test: mask::stored(id), red });
            }
        }
        found
    }

    /// Keeps only what an earlier run of the same check on the same tree bears out.
    pub fn agree_with(&mut self, earlier: &Self) {
        for (id, row) in &mut self.rows {
            let is_steady = match earlier.status_of(id) {
                Some(before) if before.is_red() => row.status.is_red(),
                Some(before) => before == row.status,
                None => !row.status.is_red(),
            };
            if !is_steady {
                row.status = Status::Flaky;
            }
        }
        self.unbuilt.retain(|start| earlier.unbuilt.contains(start));
    }
}

/// The status of a test that one check ran twice.
fn after(first: Status, second: Status) -> Status {
    match (first, second) {
        (Status::Skipped, other) | (other, Status::Skipped) | (Status::Passed, other) => other,
        (_, Status::Red(_)) => second,
        _ => Status::Flaky,
    }
}
