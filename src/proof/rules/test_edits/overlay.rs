//! One side's tests without its code, to lay over the other side.

use std::ops::Range;

use super::readings::reader_of;
use super::touched::inline_tests_differ;
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::proof::code::{Item, Kind};
use crate::proof::rules::review::ChangeReview;
use crate::proof::rules::scope;
use crate::proof::rules::test_file::TestFile;

#[derive(Default)]
pub struct Overlay {
    /// Test files, whole. One with no blob is removed.
    pub files: Vec<Change>,
    /// Sources with one side's code and the other's inline tests: each path and its text.
    pub spliced: Vec<(RepoPath, String)>,
}

impl Overlay {
    /// The candidate's tests, to lay over the base.
    pub fn of(review: &ChangeReview<'_>) -> Self {
        let present = review.changes.iter().filter(|change| change.blob.is_some());
        let (tests, mut sources): (Vec<&Change>, Vec<&Change>) =
            present.partition(|change| review.is_test(change.path.as_str()));
        let mut overlay = Self { files: tests.into_iter().cloned().collect(), spliced: Vec::new() };
        sources.retain(|change| review.may_hold_tests(change.path.as_str()));
        if !sources.iter().any(|change| inline_tests_differ(review, change)) {
            return overlay;
        }
        let new_modules: Vec<&str> =
            sources.iter().filter(|change| change.before.is_none()).filter_map(|change| module_name(change)).collect();
        for change in sources {
            if (change.before.is_some() || module_name(change).is_some())
                && let Some(reading) = review.reading(change)
                && let Some((before, after)) = reading.both()
            {
                overlay.spliced.push((change.path.clone(), splice(before, after, &new_modules)));
            }
        }
        overlay
    }

    /// The base's tests, to lay over the candidate. It is empty if no test was edited, and some were only added.
    ///
    /// A file that the scope names exactly is left as the candidate has it.
    pub fn old_tests(review: &ChangeReview<'_>) -> Self {
        let changes = review.changes.iter().filter(|change| review.may_hold_tests(change.path.as_str()));
        let (left_alone, changes): (Vec<&Change>, Vec<&Change>) =
            changes.partition(|change| scope::names_exactly(review.scope, review.prefix, change.path.as_str()));
        let mut overlay = Self::default();
        if !changes.iter().any(|change| edits_tests(review, change)) {
            return overlay;
        }
        // What is left alone may need the files that came with it.
        let keeps_new_files =
            left_alone.iter().any(|change| inline_tests_differ(review, change) || review.is_test(change.path.as_str()));
        for change in changes {
            if change.before.is_none() && keeps_new_files {
                continue;
            }
            if review.is_test(change.path.as_str()) && change.before.is_none() && module_name(change).is_some() {
                // A source may declare it, and would not build without it.
                overlay.spliced.push((change.path.clone(), String::new()));
            } else if review.is_test(change.path.as_str()) {
                overlay.files.push(change.undone());
            } else if change.blob.is_some()
                && inline_tests_differ(review, change)
                && let Some(reading) = review.reading(change)
                && let Some((before, after)) = reading.both()
            {
                overlay.spliced.push((change.path.clone(), splice(after, before, &[])));
            }
        }
        overlay
    }

    /// The base's test code, for a change that only adds to it, since new code can patch or shadow what old tests use.
    ///
    /// New data stays, as old tests may go through a whole folder of it. A Rust test cannot reach another in this way.
    pub fn without_additions(review: &ChangeReview<'_>) -> Self {
        let may_reach_others = |change: &&Change| {
            let path = change.path.as_str();
            review.is_test(path)
                && reader_of(path).is_some_and(|code| !code.has_inline_tests())
                && !scope::names_exactly(review.scope, review.prefix, path)
        };
        let changes: Vec<&Change> = review.changes.iter().filter(may_reach_others).collect();
        if changes.iter().all(|change| change.blob.is_none()) {
            return Self::default();
        }
        // Deleted files come back too, or the tests of one that moved would be in neither place.
        Self { files: changes.into_iter().map(Change::undone).collect(), spliced: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.spliced.is_empty()
    }
}

fn module_name(change: &Change) -> Option<&str> {
    reader_of(change.path.as_str())?.module_name(change.path.as_str())
}

/// Whether a file that both sides have gains or loses more than whole tests and what they need.
fn edits_tests(review: &ChangeReview<'_>, change: &Change) -> bool {
    if change.before.is_none() || change.blob.is_none() || change.before == change.blob {
        return false;
    }
    let reading = review.reading(change);
    let Some((before, after)) = reading.as_ref().and_then(|reading| reading.both()) else {
        return review.is_test(change.path.as_str());
    };
    let runs_unasked = |&place: &usize| {
        let item = after.item(place);
        let is_wildcard = item.kind == Kind::Import && item.binds.is_empty();
        let is_in_old_group =
            item.parent == 0 || before.items().any(|(_, old)| old.name == after.item(item.parent).name);
        (matches!(item.kind, Kind::Hook | Kind::Statement) || is_wildcard) && is_in_old_group
    };
    let is_lost = |&place: &usize| {
        let item = before.item(place);
        let comes_from_elsewhere = |(_, new): (usize, &Item)| !item.binds.is_empty() && new.binds == item.binds;
        item.kind != Kind::Import || after.items().any(comes_from_elsewhere)
    };
    let had_any = !before.places.is_empty();
    before.items_beyond(Some(after)).iter().any(is_lost)
        || (had_any && after.items_beyond(Some(before)).iter().any(runs_unasked))
}

/// The text of `code`, with the inline tests of `tests` in place of its own.
fn splice(code: &TestFile, tests: &TestFile, new_modules: &[&str]) -> String {
    let text = &code.outline.tree.text;
    let mut edits: Vec<(Range<usize>, String)> =
        outermost_tests(code).map(|place| (whole_lines(code, place), String::new())).collect();
    // A new module's tests are compiled only if its parent declares it.
    let declares_new = |&place: &usize| {
        let item = tests.item(place);
        let is_declared = code.outline.items.iter().any(|old| old.kind == Kind::Module && old.name == item.name);
        item.kind == Kind::Module && !item.is_for_tests && new_modules.contains(&item.name.as_str()) && !is_declared
    };
    let mut taken: Vec<usize> =
        outermost_tests(tests).chain((1..tests.outline.items.len()).filter(declares_new)).collect();
    taken.sort_unstable();
    for place in taken {
        if let Some(end) = end_of_group(code, &tests.outline.full_name(tests.item(place).parent)) {
            edits.push((end..end, tests.quote(&whole_lines(tests, place))));
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    // One `use` is several items.
    edits.dedup();
    let mut spliced = String::new();
    let mut copied_to = 0;
    for (span, replacement) in edits {
        spliced.push_str(text.get(copied_to..span.start).unwrap_or_default());
        spliced.push_str(&replacement);
        copied_to = copied_to.max(span.end);
    }
    spliced.push_str(&text[copied_to..]);
    spliced.trim_start_matches('\n').to_owned()
}

fn outermost_tests(file: &TestFile) -> impl Iterator<Item = usize> {
    let is_outermost =
        |&place: &usize| file.item(place).is_for_tests && !file.outline.is_inline_test(file.item(place).parent);
    file.places.iter().copied().filter(is_outermost)
}

/// Where the module or the `impl` of this name closes.
fn end_of_group(file: &TestFile, name: &str) -> Option<usize> {
    if name.is_empty() {
        return Some(file.outline.tree.text.len());
    }
    let is_it = |&place: &usize| {
        file.item(place).kind == Kind::Group
            && !file.outline.is_inline_test(place)
            && file.outline.full_name(place) == name
    };
    (1..file.outline.items.len()).find(is_it).map(|place| file.item(place).span.end - 1)
}

/// An item's bytes with its line's end, and with the doc comment above it, which would not compile alone.
fn whole_lines(file: &TestFile, place: usize) -> Range<usize> {
    let text = &file.outline.tree.text;
    let span = &file.item(place).span;
    let mut start = span.start;
    for line in text[..span.start].split_inclusive('\n').rev() {
        let is_indentation = !line.ends_with('\n') && line.trim().is_empty();
        if !is_indentation && !line.trim_start().starts_with("///") {
            break;
        }
        start -= line.len();
    }
    start..span.end + usize::from(text[span.end..].starts_with('\n'))
}
