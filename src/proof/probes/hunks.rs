//! Compares two versions of a file line by line.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use super::faults::Fault;
use super::probe::{Edit, ProbeKind};
use crate::base::text;

/// Past this, the comparison finds larger hunks than it could have.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// The runs of lines that differ in more than indentation.
fn hunks(before: &str, after: &str) -> Vec<DiffOp> {
    let old: Vec<&str> = before.lines().map(str::trim).collect();
    let new: Vec<&str> = after.lines().map(str::trim).collect();
    let deadline = Some(Instant::now() + TIME_LIMIT);
    let mut all = similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
    all.retain(|hunk| hunk.tag() != DiffTag::Equal);
    all
}

/// The lines of `after`, from 1, that are new or changed.
pub fn changed_lines(before: &str, after: &str) -> HashSet<usize> {
    hunks(before, after).iter().flat_map(DiffOp::new_range).map(|place| place + 1).collect()
}

/// A fault for each hunk that holds more than comments, which undoes it.
pub fn undone(before: &str, after: &str) -> Vec<Fault> {
    let old: Vec<&str> = before.split_inclusive('\n').collect();
    let new: Vec<&str> = after.split_inclusive('\n').collect();
    let mut starts = vec![0];
    for line in &new {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    let is_code = |line: &&str| {
        let line = line.trim();
        !line.is_empty()
            && !["//", "/*", "* ", "*/", "# ", "import ", "#include"].iter().any(|mark| line.starts_with(mark))
    };
    let mut faults = Vec::new();
    for hunk in hunks(before, after) {
        let lost = &old[hunk.old_range()];
        let gained = hunk.new_range();
        if !lost.iter().chain(&new[gained.clone()]).any(is_code) {
            continue;
        }
        let change = if gained.is_empty() {
            format!("{} came back", text::count(lost.len(), "deleted line"))
        } else {
            format!("the change of {} was undone", text::count(gained.len(), "line"))
        };
        let edit = Edit { range: starts[gained.start]..starts[gained.end], text: lost.concat() };
        faults.push(Fault {
            kind: ProbeKind::Hunk,
            line: gained.start + 1,
            change,
            edits: vec![edit],
            inert_edits: Vec::new(),
        });
    }
    faults
}
