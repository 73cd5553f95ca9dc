//! All the probes of one change, in the order in which they are tried.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::faults::{self, Fault};
use super::hunks;
use super::passed_over::{is_label, is_passed_over_file};
use super::probe::{Probe, ProbeKind, Unit, edited};
use super::source::Source;
use super::units::{self, Part};
use crate::base::paths::RepoPath;
use crate::base::text::is_among;
use crate::host::git::{Change, MAX_TEXT_BYTES};
use crate::proof::code::{Code, Scoping, parse_raw};
use crate::proof::file_names::extension;
use crate::proof::rules::{ChangeReview, reader_of};

/// How many changed sources are probed.
const MOST_FILES: usize = 200;
/// How many lines of one function may get a fault.
const MOST_LINES: usize = 300;
/// A longer line is a program's output.
const LONGEST_LINE: usize = 2000;
/// Sources for which there is no grammar here.
const WITHOUT_GRAMMAR: &str = "c h cc cpp cxx hpp kt scala groovy php pl pm swift m lua ex exs erl hs ml clj dart zig \
    vue svelte";

#[derive(Default)]
pub struct Plan {
    /// Every function has one before any has a second.
    pub probes: Vec<Probe>,
    /// The changed sources that could not be read, and so have none.
    pub unread: Vec<RepoPath>,
    texts: BTreeMap<RepoPath, String>,
}

impl Plan {
    pub fn of(review: &ChangeReview<'_>) -> Self {
        let is_source = |change: &&Change| {
            let path = change.path.as_str();
            let is_code = reader_of(path).is_some() || is_among(WITHOUT_GRAMMAR, extension(path));
            is_code && !change.is_link() && !review.is_test(path)
        };
        let sources: Vec<&Change> = review.changes.iter().filter(is_source).collect();
        let (sources, beyond) = sources.split_at(sources.len().min(MOST_FILES));
        let mut plan = Self { unread: beyond.iter().map(|change| change.path.clone()).collect(), ..Self::default() };
        let mut old_functions = old_functions(review, sources);
        let mut by_unit = Vec::new();
        for change in sources.iter().filter(|change| change.blob.is_some()) {
            let mut edit = review.edit(change);
            // The grammars do not take a lone carriage return for the end of a line.
            if !edit.after.contains('\n') {
                edit.after = edit.after.replace('\r', "\n");
            }
            if is_passed_over_file(edit.path(), &edit.after) {
                continue;
            }
            let file = File { review, change, before: &edit.before, after: &edit.after };
            match file.faults(&mut old_functions) {
                Some(found) => by_unit.extend(found),
                None => plan.unread.push(change.path.clone()),
            }
            plan.texts.insert(change.path.clone(), edit.after);
        }
        // One function that the tests name comes first, for the proof. The bounds should then leave out the others that
        // they name, and not those that they do not.
        let named = words_of_tests(review);
        let is_named = |(unit, _): &(Unit, _)| unit.function.as_ref().is_some_and(|name| named.contains(name));
        by_unit.sort_by_key(is_named);
        if let Some(first) = by_unit.iter().position(is_named) {
            by_unit[..=first].rotate_right(1);
        }
        plan.probes = in_rounds(by_unit);
        plan
    }

    /// The probe's file, with the fault in it.
    pub fn file_with(&self, probe: &Probe) -> (RepoPath, String) {
        (probe.unit.path.clone(), edited(&self.texts[&probe.unit.path], &probe.edits))
    }

    /// Each file with its text disturbed wherever one of the first `count` probes disturbs it, and no fault.
    pub fn inert_files(&self, count: usize) -> Vec<(RepoPath, String)> {
        let mut edits: BTreeMap<&RepoPath, Vec<_>> = BTreeMap::new();
        for probe in self.probes.iter().take(count) {
            edits.entry(&probe.unit.path).or_default().extend(&probe.inert_edits);
        }
        edits.into_iter().map(|(path, edits)| (path.clone(), edited(&self.texts[path], edits))).collect()
    }

    /// Each file with a first line that no language can load, and its own text below that.
    pub fn unloadable_files(&self) -> Vec<(RepoPath, String)> {
        let probed: HashSet<&RepoPath> = self.probes.iter().map(|probe| &probe.unit.path).collect();
        let texts = self.texts.iter().filter(|(path, _)| probed.contains(path));
        texts.map(|(path, text)| (path.clone(), format!(") ] }} (\n{text}"))).collect()
    }
}

/// How often each function's digest stood in the changed files before, so that one that has moved is not changed.
fn old_functions(review: &ChangeReview<'_>, sources: &[&Change]) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    for change in sources.iter().filter(|change| change.before.is_some()) {
        let text = review.edit(change).before;
        let Some(code) = code_of(change.path.as_str(), &text) else { continue };
        let Ok(tree) = parse_raw(code, &text) else { continue };
        for part in units::parts(&Source { code, text: &text, test_lines: &[] }, tree.root_node()) {
            *counts.entry(part.digest()).or_default() += 1;
        }
    }
    counts
}

fn words_of_tests(review: &ChangeReview<'_>) -> HashSet<String> {
    let mut words = HashSet::new();
    let changes = review.changes.iter().filter(|change| review.may_hold_tests(change.path.as_str()));
    for reading in changes.take(MOST_FILES).filter_map(|change| review.reading(change)) {
        let items = reading.after.iter().flat_map(|file| file.items());
        words.extend(items.flat_map(|(_, item)| item.body.leaves()).map(|leaf| leaf.text.clone()));
    }
    words
}

fn code_of(path: &str, text: &str) -> Option<&'static dyn Code> {
    let code = reader_of(path)?;
    Some(code.dialect(path, text).unwrap_or(code))
}

/// Takes one from each unit in turn. A value outside any function is tried only if nothing else can be.
fn in_rounds(mut by_unit: Vec<(Unit, Vec<Fault>)>) -> Vec<Probe> {
    let is_last_resort = |unit: &Unit, fault: &Fault| {
        unit.function.is_none() && matches!(fault.kind, ProbeKind::Literal | ProbeKind::Operator)
    };
    if by_unit.iter().any(|(unit, faults)| faults.iter().any(|fault| !is_last_resort(unit, fault))) {
        for (unit, faults) in &mut by_unit {
            faults.retain(|fault| !is_last_resort(unit, fault));
        }
    }
    let mut probes = Vec::new();
    for (unit, faults) in by_unit {
        for (round, Fault { kind, line, change, edits, inert_edits }) in faults.into_iter().enumerate() {
            probes.push((round, Probe { unit: unit.clone(), kind, line, change, edits, inert_edits }));
        }
    }
    probes.sort_by_key(|(round, _)| *round);
    probes.into_iter().map(|(_, probe)| probe).collect()
}

struct File<'a> {
    review: &'a ChangeReview<'a>,
    change: &'a Change,
    before: &'a str,
    after: &'a str,
}

impl File<'_> {
    /// `None` if it cannot be read, or could not be written again as it is.
    fn faults(&self, old_functions: &mut HashMap<u64, usize>) -> Option<Vec<(Unit, Vec<Fault>)>> {
        let text = self.after;
        let is_whole = text.len() + '\u{feff}'.len_utf8() < MAX_TEXT_BYTES && !text.contains('\u{fffd}');
        if !is_whole || text.lines().any(|line| line.len() > LONGEST_LINE) {
            return None;
        }
        let unit = |line, function| Unit { path: self.change.path.clone(), line, function, is_stub: false };
        let Some(code) = code_of(self.change.path.as_str(), text) else {
            return Some(vec![(unit(1, None), hunks::undone(self.before, text))]);
        };
        let tree = parse_raw(code, text).ok()?;
        let test_lines = if code.has_inline_tests() { self.review.inline_test_lines(self.change)? } else { Vec::new() };
        let source = Source { code, text, test_lines: &test_lines };
        let changed = hunks::changed_lines(self.before, text);
        let old_tree = parse_raw(code, self.before).ok()?;
        let old_source = Source { text: self.before, test_lines: &[], ..source };
        let mut old_parts: HashMap<Option<String>, Vec<Part<'_>>> = HashMap::new();
        for part in units::parts(&old_source, old_tree.root_node()) {
            old_parts.entry(part.function_name()).or_default().push(part);
        }
        let mut found = Vec::new();
        for part in units::parts(&source, tree.root_node()) {
            if let Some(count) = old_functions.get_mut(&part.digest()).filter(|count| **count > 0) {
                *count -= 1;
                continue;
            }
            let mut unit = unit(1, part.function_name());
            let mut faults = Vec::new();
            if let Some(function) = &part.function {
                unit.line = function.node.start_position().row + 1;
                unit.is_stub = faults::is_stub(&source, function);
                let title = if part.name.is_empty() { "a function".to_owned() } else { format!("`{}`", part.name) };
                faults.extend(faults::emptied(&source, function, &title));
            }
            // A script's variables are steps of its work. Of several old functions of one name, none is known to be this.
            if code.scoping() != Scoping::Global
                && let Some([old]) = old_parts.get(&unit.function).map(Vec::as_slice)
            {
                faults.extend(restored_constants(&old_source, old, &source, &part));
            }
            let mut small = one_for_each_line(&source, &part, &changed);
            small.retain(|fault| {
                !faults.iter().any(|other| other.kind == ProbeKind::Restored && other.line == fault.line)
            });
            faults.extend(small);
            found.push((unit, faults));
        }
        Some(found)
    }
}

fn restored_constants<'t>(old_source: &Source<'t>, old: &Part<'t>, source: &Source<'t>, new: &Part<'t>) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (name, constant) in new.constants.iter().filter(|(name, _)| !is_label(name)) {
        if let Some(before) = old.constants.get(name)
            && units::is_other_data(old_source, before, source, constant)
        {
            faults.push(faults::restored(source, constant, old_source.of(before.node)));
        }
    }
    faults.sort_by(|one, other| (one.line, &one.change).cmp(&(other.line, &other.change)));
    faults
}

fn one_for_each_line(source: &Source<'_>, part: &Part<'_>, changed: &HashSet<usize>) -> Vec<Fault> {
    let mut by_line: BTreeMap<usize, Fault> = BTreeMap::new();
    let mut guarded: Range<usize> = 0..0;
    for place in &part.places {
        if by_line.len() == MOST_LINES {
            break;
        }
        let node = place.spot.node;
        if !changed.contains(&(node.start_position().row + 1)) || guarded.contains(&node.start_byte()) {
            continue;
        }
        let Some(fault) = faults::small(source, place, part.function.as_ref()) else { continue };
        if fault.kind == ProbeKind::Condition {
            guarded = faults::guarded_by(source, &place.spot).unwrap_or(0..0);
        }
        if by_line.get(&fault.line).is_none_or(|earlier| fault.kind < earlier.kind) {
            by_line.insert(fault.line, fault);
        }
    }
    let mut faults: Vec<Fault> = by_line.into_values().collect();
    faults.sort_by_key(|fault| fault.kind);
    faults
}
