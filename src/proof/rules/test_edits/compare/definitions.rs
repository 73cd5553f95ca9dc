//! The names that a change gives to code, which its tests may follow.

use std::collections::{BTreeMap, HashSet};

use super::super::readings::MOST_SEARCHED;
use super::renames::renamed_functions;
use crate::proof::code::{Node, Role, names};
use crate::proof::rules::parsed::Definitions;
use crate::proof::rules::review::ChangeReview;
use crate::proof::rules::test_file::{Purpose, TestFile};

pub fn of<'r>(review: &'r ChangeReview<'_>) -> &'r Definitions {
    review.readings.definitions.get_or_init(|| read(review))
}

fn read(review: &ChangeReview<'_>) -> Definitions {
    let mut renamed = BTreeMap::new();
    let mut gained = HashSet::new();
    let mut is_all_read = review.changes.len() <= MOST_SEARCHED;
    for reading in review.changes.iter().take(MOST_SEARCHED).filter_map(|change| review.reading(change)) {
        let Some((before, after)) = reading.both() else {
            is_all_read = false;
            continue;
        };
        gained.extend(bound_names(after).difference(&bound_names(before)).map(|name| name.to_string()));
        if before.purpose == Purpose::Source {
            renamed.extend(renamed_functions(&functions(before), &functions(after)));
        }
    }
    Definitions { renamed, gained: is_all_read.then_some(gained) }
}

fn bound_names(file: &TestFile) -> HashSet<&str> {
    file.outline.items.iter().flat_map(|item| &item.binds).map(|name| names::last(name)).collect()
}

/// Each function or class, with its name.
fn functions(file: &TestFile) -> Vec<(&str, &Node)> {
    let functions = file.outline.tree.root.walk().filter(|node| node.role == Role::Function);
    functions.map(|node| (node.text_of("name"), node)).filter(|(name, _)| !name.is_empty()).collect()
}
