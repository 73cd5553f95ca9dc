//! Which tests a change adds or edits.

use std::collections::{BTreeSet, HashSet};

use crate::host::git::Change;
use crate::proof::code::{Kind, names};
use crate::proof::rules::review::ChangeReview;
use crate::proof::rules::test_file::TestFile;

/// How many helpers deep a test may reach what changed.
const MAX_CALL_DEPTH: usize = 3;

/// Whether the change touches a test file, or a test inside a source file.
pub fn touches_tests(review: &ChangeReview<'_>) -> bool {
    let mut changes = review.changes.iter();
    changes.clone().any(|change| review.is_test(change.path.as_str()))
        || changes.any(|change| inline_tests_differ(review, change))
}

/// Whether a file is a test, or is a source in which nothing but tests has changed.
pub fn changes_only_tests(review: &ChangeReview<'_>, change: &Change) -> bool {
    let code_of = |file: &TestFile| -> Vec<(String, Vec<u64>)> {
        let outline = &file.outline;
        let places = (1..outline.items.len()).filter(|&place| !outline.is_inline_test(place));
        places
            .map(|place| (outline.full_name(place), file.item(place).parts().map(|part| part.digest).collect()))
            .collect()
    };
    let path = change.path.as_str();
    let reading = review.reading(change).filter(|_| review.may_hold_tests(path));
    review.is_test(path)
        || reading
            .is_some_and(|reading| reading.both().is_some_and(|(before, after)| code_of(before) == code_of(after)))
}

/// Of a source that cannot be read, this is unknown, and so is taken to be true.
pub fn inline_tests_differ(review: &ChangeReview<'_>, change: &Change) -> bool {
    if !review.may_hold_tests(change.path.as_str()) {
        return false;
    }
    review.reading(change).is_some_and(|reading| {
        reading.both().is_none_or(|(before, after)| {
            !after.items_beyond(Some(before)).is_empty() || !before.items_beyond(Some(after)).is_empty()
        })
    })
}

/// The function names or titles of the tests that were added or edited, or whose table or helper in the same file was.
pub fn written_tests(review: &ChangeReview<'_>) -> BTreeSet<String> {
    let mut written = BTreeSet::new();
    for change in review.changes.iter().filter(|change| review.may_hold_tests(change.path.as_str())) {
        if let Some(reading) = review.reading(change)
            && let Ok(after) = &reading.after
        {
            let places = edited(reading.before.as_ref().ok(), after);
            let tests = after.items().filter(|(place, item)| item.kind == Kind::Test && places.contains(place));
            written.extend(tests.flat_map(|(_, test)| test.own_names()));
        }
    }
    written
}

fn edited(before: Option<&TestFile>, after: &TestFile) -> HashSet<usize> {
    let mut places: HashSet<usize> = after.items_beyond(before).into_iter().collect();
    for _ in 0..MAX_CALL_DEPTH {
        let changed = places.iter().map(|&place| after.item(place)).filter(|item| item.kind != Kind::Import);
        let changed: HashSet<&str> = changed.flat_map(|item| &item.binds).map(|name| names::last(name)).collect();
        let reached = after.items().filter(|(_, item)| {
            let mut leaves = item.parts().flat_map(|part| part.leaves());
            places.contains(&item.parent) || leaves.any(|leaf| !leaf.binds && changed.contains(leaf.text.as_str()))
        });
        let reached: Vec<usize> = reached.map(|(place, _)| place).collect();
        places.extend(reached);
    }
    places
}
