//! Decides how a changed file is compared: as tests, as data, line by line, or not at all.

use std::collections::HashSet;

use super::compare::{self, Others};
use super::readings::reader_of;
use super::unparsed;
use crate::base::text;
use crate::proof::code::{Kind, Unreadable};
use crate::proof::language;
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::paths;
use crate::proof::rules::review::{ChangeReview, Edit, Side};
use crate::proof::rules::test_file::{Purpose, TestFile};

/// Code in one of these is what tests read, unless it holds tests or fixtures of its own.
const DATA_FOLDERS: [&str; 8] =
    ["fixtures", "__fixtures__", "testdata", "golden", "expected", "snapshots", "__snapshots__", "__mocks__"];
/// A file with more syntax errors than this cannot be read, even if it had them before.
const MOST_ERRORS: usize = 100;
/// In letters, without white space.
const LONGEST_SMALL_ERROR: usize = 40;

pub fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>) -> Vec<Doubt> {
    if edit.is_new() || edit.change.before == edit.change.blob {
        return Vec::new();
    }
    let is_test = review.is_test(edit.path());
    let Some(reading) = review.reading(edit.change) else {
        return if is_test && !is_for_tools(edit.path()) { unparsed::judge(review, edit) } else { Vec::new() };
    };
    let (before, after) = match (&reading.before, &reading.after) {
        (Ok(before), Ok(after)) => (before, after),
        (Err(why), _) | (_, Err(why)) => return unreadable(review, edit, *why),
    };
    if is_test && is_data(before) {
        let is_same = before.outline.tree.root.digest == after.outline.tree.root.digest;
        return if is_same { Vec::new() } else { unparsed::judge_data(review, edit) };
    }
    let mut doubts = lost_modules(review, before, after);
    doubts.extend(doc_tests(review, before, after));
    if is_test && edit.is_deleted() && !before.outline.tree.errors.is_empty() {
        let is_copied = review.changes.iter().any(|other| other.before.is_none() && other.blob == edit.change.before);
        if !is_copied {
            return unparsed::judge_data(review, edit);
        }
    }
    if before.places.is_empty() && before.outline.tree.errors.is_empty() {
        return doubts;
    }
    if let Some(line) = first_new_error(before, after).filter(|_| !edit.is_deleted()) {
        let reason = "it cannot be read: there is a syntax error, or syntax that is not known";
        doubts.push(Doubt { line: Some(line), ..Doubt::new(FlagKind::TestChanged, reason) });
        return doubts;
    }
    let beside = || review.readings_beside(edit.path());
    doubts.extend(compare::files(before, after, &Others::new(review, &beside)));
    if edit.is_deleted() {
        doubts.iter_mut().for_each(|doubt| doubt.line = None);
    }
    doubts
}

fn unreadable(review: &ChangeReview<'_>, edit: &Edit<'_>, why: Unreadable) -> Vec<Doubt> {
    let held_tests = review.is_test(edit.path()) || edit.before.contains("test]") || why == Unreadable::Size;
    if !review.may_hold_tests(edit.path()) || !held_tests {
        return Vec::new();
    }
    if edit.is_deleted() {
        return unparsed::judge_data(review, edit);
    }
    vec![Doubt::new(FlagKind::TestChanged, format!("it cannot be read: {why}"))]
}

/// Whether a file among the tests is a manifest or a tool's settings, which other rules judge.
fn is_for_tools(path: &str) -> bool {
    let name = text::file_name(path);
    let is_manifest = language::ALL.iter().any(|language| language.lists_dependencies(name));
    let is_settings = paths::settings_in(path).is_some()
        || [".gitignore", ".editorconfig"].contains(&name)
        || name.starts_with(".eslintrc");
    (is_manifest || is_settings) && !is_in_data_folder(path)
}

fn is_in_data_folder(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| DATA_FOLDERS.contains(&folder))
}

fn is_data(file: &TestFile) -> bool {
    is_in_data_folder(&file.outline.path)
        && !file.items().any(|(_, item)| matches!(item.kind, Kind::Test | Kind::Fixture))
}

/// The line of a syntax error that the change brought or touched. In a source file, only one among its tests counts.
fn first_new_error(before: &TestFile, after: &TestFile) -> Option<usize> {
    let errors = |file: &TestFile| -> Vec<(String, usize)> {
        let tree = &file.outline.tree;
        let is_among_tests = |error: &&std::ops::Range<usize>| {
            let overlaps = |span: &std::ops::Range<usize>| span.start < error.end && error.start < span.end;
            file.purpose == Purpose::Tests
                || tree.source(error).contains("test]")
                || file.items().any(|(_, item)| overlaps(&item.span))
        };
        let spelled = |error: &std::ops::Range<usize>| (tree.source(error).split_whitespace().collect(), error.start);
        tree.errors.iter().take(MOST_ERRORS + 1).filter(is_among_tests).map(spelled).collect()
    };
    let old = errors(before);
    let new = errors(after);
    let line_of = |offset| text::line_at(&after.outline.tree.text, offset);
    let known: HashSet<&String> = old.iter().map(|(spelled, _)| spelled).collect();
    let is_new = |(spelled, _): &&(String, usize)| !known.contains(spelled) || new.len() > MOST_ERRORS;
    // An error of several lines may have hidden tests, of which nothing is then known.
    let still_there: HashSet<&String> = new.iter().map(|(spelled, _)| spelled).collect();
    let hid_tests =
        |(spelled, _): &&(String, usize)| spelled.len() > LONGEST_SMALL_ERROR && !still_there.contains(spelled);
    let brought = new.iter().find(is_new).or(new.get(old.len())).map(|(_, offset)| line_of(*offset));
    brought.or_else(|| old.iter().find(hid_tests).map(|_| 1))
}

/// Modules with tests that are still there, and that the file no longer brings into the build as it did.
fn lost_modules(review: &ChangeReview<'_>, before: &TestFile, after: &TestFile) -> Vec<Doubt> {
    let modules = |file: &TestFile| -> Vec<(String, HashSet<u64>)> {
        let places = (1..file.outline.items.len()).filter(|&place| file.item(place).kind == Kind::Module);
        let marks = |place| file.outline.marks_on(place).map(|mark| mark.node.digest).collect();
        places.map(|place| (file.item(place).name.clone(), marks(place))).collect()
    };
    let kept = modules(after);
    let mut doubts = Vec::new();
    for (name, marks) in modules(before) {
        if kept.iter().any(|(other, other_marks)| *other == name && other_marks.is_subset(&marks)) {
            continue;
        }
        let files = before.outline.code.module_files(&before.outline.path, &name);
        let is_declared_elsewhere = |file: &String| compare::is_built(review, file, Some(&before.outline.path));
        if files.iter().any(|file| holds_tests(review, file) && !is_declared_elsewhere(file)) {
            doubts.push(Doubt::new(FlagKind::TestDeleted, format!("the tests in `{name}` are no longer built")));
        }
    }
    doubts
}

fn holds_tests(review: &ChangeReview<'_>, path: &str) -> bool {
    let text = (review.read)(Side::Candidate, path);
    let read = reader_of(path).map(|code| TestFile::read(code, path, &text, Purpose::Source));
    let declares_tests = |file: &TestFile| file.items().any(|(_, item)| matches!(item.kind, Kind::Test | Kind::Module));
    !text.is_empty() && (review.is_test(path) || read.is_some_and(|read| read.as_ref().map_or(true, declares_tests)))
}

fn doc_tests(review: &ChangeReview<'_>, before: &TestFile, after: &TestFile) -> Vec<Doubt> {
    let code = before.outline.code;
    let Some(old) = code.doc_tests(&before.outline.tree) else {
        return Vec::new();
    };
    let new = code.doc_tests(&after.outline.tree).unwrap_or_default();
    let checks: Vec<&str> = review.checks.iter().map(|check| check.run.as_str()).collect();
    let read = |name: &str| {
        (review.read)(Side::Base, format!("{}/{name}", review.prefix.trim_end_matches('/')).trim_start_matches('/'))
    };
    if old == new || !code.runs_doc_tests(&checks.join("\n"), &read) {
        return Vec::new();
    }
    let read = |text: &str| TestFile::read(code, &before.outline.path, text, Purpose::Tests);
    match (read(&old), read(&new)) {
        (Ok(old), Ok(new)) => compare::examples(&old, &new),
        (Err(why), _) | (_, Err(why)) => {
            vec![Doubt::new(FlagKind::TestChanged, format!("its examples cannot be read: {why}"))]
        }
    }
}
