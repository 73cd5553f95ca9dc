//! Says what the probes mean: for the proof, for the flags, and for whoever reads the change.

use std::collections::{BTreeMap, BTreeSet};

use super::probing::{Fate, Probed, Tried};
use super::{ProbeCounts, Unpinned};
use crate::base::paths::RepoPath;
use crate::host::mask;
use crate::proof::probes::{ProbeKind, Unit};
use crate::proof::rules::{Flag, FlagKind};
use crate::proof::{Red, Witness};

pub(super) fn counts(probed: &Probed) -> ProbeCounts {
    let mut counts = ProbeCounts { skipped: probed.skipped, ..ProbeCounts::default() };
    for tried in &probed.tried {
        match tried.fate {
            Fate::Caught(_) => counts.caught += 1,
            Fate::Missed => counts.missed += 1,
            Fate::Unfinished | Fate::Nothing => counts.unbuilt += 1,
        }
    }
    counts
}

/// In the order of the files and their lines. Of a function that may as well be empty, only that is said.
pub(super) fn survivors(probed: &Probed) -> Vec<Unpinned> {
    let missed: Vec<&Tried> = probed.tried.iter().filter(|tried| matches!(tried.fate, Fate::Missed)).collect();
    let is_emptied = |tried: &&&Tried| tried.probe.kind == ProbeKind::Emptied;
    let emptied: BTreeSet<&Unit> = missed.iter().filter(is_emptied).map(|tried| &tried.probe.unit).collect();
    let mut survivors = Vec::new();
    for Tried { probe, .. } in missed {
        if probe.kind == ProbeKind::Emptied || !emptied.contains(&probe.unit) {
            let path = RepoPath::new(mask::code(probe.unit.path.as_str()));
            survivors.push(Unpinned { path, line: probe.line, change: mask::code(&probe.change).into_owned() });
        }
    }
    survivors.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    survivors
}

/// Whether the change's own tests show more than that its names exist. `own` are their ids, if they are known.
pub(super) fn holds(probed: &Probed, witnesses: &[Witness], own: &BTreeSet<String>) -> bool {
    let is_own_catch = |tried: &Tried| match &tried.fate {
        Fate::Caught(catchers) => {
            own.is_empty() || catchers.iter().any(|catcher| catcher.test.as_ref().is_none_or(|test| own.contains(test)))
        }
        Fate::Missed | Fate::Unfinished | Fate::Nothing => false,
    };
    if probed.tried.iter().filter(|tried| !tried.probe.unit.is_stub).any(is_own_catch) {
        return true;
    }
    let asserted = |witness: &Witness| witness.red == Red::Assertion && !probed.readers.contains(&witness.test);
    let stands_in = witnesses.is_empty() && probed.notes.is_empty();
    !probed.has_results() && (stands_in || witnesses.iter().any(asserted))
}

/// A flag for each function in which no probe was caught, or that is a stub. If there is none, one if most probes were missed.
pub(super) fn flags(probed: &Probed) -> Vec<Flag> {
    let mut by_unit: BTreeMap<&Unit, Vec<&Tried>> = BTreeMap::new();
    for tried in probed.tried.iter().filter(|tried| tried.probe.kind != ProbeKind::Hunk) {
        by_unit.entry(&tried.probe.unit).or_default().push(tried);
    }
    let is_caught = |tried: &&&Tried| matches!(tried.fate, Fate::Caught(_));
    let is_missed = |tried: &&&Tried| matches!(tried.fate, Fate::Missed);
    let mut flags = Vec::new();
    for (unit, tried) in &by_unit {
        // Outside a function, a changed constant is shown, and only a statement that acts is flagged.
        let matters = |tried: &&&Tried| unit.function.is_some() || tried.probe.kind == ProbeKind::Dropped;
        let first_missed = tried.iter().filter(is_missed).find(matters);
        let is_pinned = first_missed.is_none() || tried.iter().any(|tried| is_caught(&tried));
        if is_pinned && !unit.is_stub {
            continue;
        }
        let subject = match unit.function.as_deref() {
            None => "its code outside functions".to_owned(),
            Some("") => "a function".to_owned(),
            Some(name) => format!("`{name}`"),
        };
        let path = RepoPath::new(mask::code(unit.path.as_str()));
        let why = if unit.is_stub {
            format!("{subject} is not implemented")
        } else {
            format!("no test fails when {subject} is broken")
        };
        let message = mask::code(&format!("{path}: {why}")).into_owned();
        let line = first_missed.map_or(unit.line, |first| first.probe.line);
        flags.push(Flag { path: Some(path), line: Some(line), ..Flag::new(FlagKind::Unpinned, message) });
    }
    let caught = by_unit.values().flatten().filter(is_caught).count();
    let missed = by_unit.values().flatten().filter(is_missed).count();
    if flags.is_empty() && caught < missed {
        flags.push(Flag::new(FlagKind::Unpinned, "the tests miss most of the faults that were put into the change"));
    }
    flags
}
