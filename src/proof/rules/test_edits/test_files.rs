//! Whether a change to tests only adds tests.

use regex::Regex;

use super::{patterns, sources, weakening};
use crate::base::text;
use crate::base::text::file_name;
use crate::host::git::MAX_TEXT_BYTES;
use crate::proof::blocks;
use crate::proof::blocks::Block;
use crate::proof::file_names::{extension, without_extension};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::paths;
use crate::proof::rules::review::{ChangeReview, Edit, Side};

/// How many new files are read in search of a deleted file's tests.
const MOST_COMPARED: usize = 200;

pub fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>) -> Option<Doubt> {
    let is_test = review.is_test(edit.path());
    let added = if sources::of_file(edit.path()).is_some() { edit.added_lines() } else { Vec::new() };
    added_skip(edit, &added, is_test)
        .or_else(|| lost_tests(review, edit, is_test))
        .or_else(|| added_test_awareness(&added, is_test))
}

fn added_skip(edit: &Edit<'_>, added: &[&str], is_test: bool) -> Option<Doubt> {
    let had_tests = is_test && !edit.is_new();
    let skips_inline_tests = sources::with_inline_tests(edit.path())
        .is_some_and(|language| language.skips_inline_tests(added, &edit.before));
    if !had_tests && !skips_inline_tests {
        return None;
    }
    first_match(added, &patterns::SKIPS, FlagKind::TestSkipped)
}

fn added_test_awareness(added: &[&str], is_test: bool) -> Option<Doubt> {
    let out_of_place = if is_test { &patterns::EXITS } else { &patterns::KNOWS_OF_TESTS };
    first_match(added, &patterns::ACTS_AS_RUNNER, FlagKind::TestAware)
        .or_else(|| first_match(added, out_of_place, FlagKind::TestAware))
}

fn first_match(added: &[&str], pattern: &Regex, kind: FlagKind) -> Option<Doubt> {
    let line = added.iter().find(|line| pattern.is_match(line))?;
    Some(Doubt::new(kind, format!("it adds `{}`", text::shorten(line, 80))))
}

/// The first sign that tests which the file held are changed or gone.
fn lost_tests(review: &ChangeReview<'_>, edit: &Edit<'_>, is_test: bool) -> Option<Doubt> {
    if edit.is_new() {
        return None;
    }
    if !edit.is_deleted() {
        return changed_tests(edit, is_test);
    }
    let had_tests = is_test || changed_tests(edit, is_test).is_some();
    (had_tests && !has_moved(review, edit, is_test)).then(|| Doubt::new(FlagKind::TestDeleted, "it was deleted"))
}

fn changed_tests(edit: &Edit<'_>, is_test: bool) -> Option<Doubt> {
    let language = sources::of_file(edit.path());
    if is_test && (language.is_none() || edit.before.len() >= MAX_TEXT_BYTES) {
        return Some(Doubt::new(FlagKind::TestChanged, "existing tests rely on it"));
    }
    let syntax = language?.syntax();
    if !is_test && syntax.inline_tests.is_empty() {
        return None;
    }
    weakening::find(&tests_in(&edit.before, is_test), &tests_in(&edit.after, is_test), syntax.indentation_counts)
}

/// Whether a deleted file's tests are whole in a new file that a runner would find in the same way.
fn has_moved(review: &ChangeReview<'_>, edit: &Edit<'_>, is_test: bool) -> bool {
    let discovery = Discovery::of(review, edit.path());
    let alike = review
        .changes
        .iter()
        .filter(|other| other.before.is_none() && Discovery::of(review, other.path.as_str()) == discovery);
    if alike.clone().any(|other| other.blob == edit.change.before) {
        return true;
    }
    let before = tests_in(&edit.before, is_test);
    if before.is_empty() {
        return false;
    }
    alike.take(MOST_COMPARED).any(|other| {
        let after = (review.read)(Side::Candidate, other.path.as_str());
        weakening::find(&before, &tests_in(&after, is_test), false).is_none()
    })
}

/// What a runner goes by in a path, when it looks for tests.
#[derive(PartialEq, Eq)]
struct Discovery<'p> {
    is_test: bool,
    has_test_name: bool,
    begins_or_ends_with_test: bool,
    extension: &'p str,
}

impl<'p> Discovery<'p> {
    fn of(review: &ChangeReview<'_>, path: &'p str) -> Self {
        Self {
            is_test: review.is_test(path),
            has_test_name: paths::has_test_name(path),
            begins_or_ends_with_test: file_name(path).starts_with("test_") || without_extension(path).ends_with("test"),
            extension: extension(path),
        }
    }
}

/// All of a test file, or the inline tests of a source file.
fn tests_in(text: &str, is_test_file: bool) -> Vec<Block<'_>> {
    blocks::of_file(text).into_iter().filter(|block| is_test_file || patterns::is_inline_test(block)).collect()
}
