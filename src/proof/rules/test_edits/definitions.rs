//! The names that a change gives to code, which its tests may follow.

use std::collections::{BTreeMap, HashSet};

use super::compare::renamed_functions;
use super::readings::MOST_SEARCHED;
use super::test_file::{Purpose, TestFile};
use crate::proof::code::{Node, Role, names};
use crate::proof::rules::review::ChangeReview;

pub struct Definitions {
    /// The new name of each function or class of the code that was renamed, by its old one.
    pub renamed: BTreeMap<String, String>,
    /// The names that some file binds and did not before. `None` if a file could not be read.
    gained: Option<HashSet<String>>,
}

impl Definitions {
    pub fn of(review: &ChangeReview<'_>) -> Self {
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
        Self { renamed, gained: is_all_read.then_some(gained) }
    }

    /// Whether the change may have put something of this name where there was none.
    pub fn may_be_new(&self, name: &str) -> bool {
        self.gained.as_ref().is_none_or(|gained| gained.contains(name))
    }
}

fn bound_names(file: &TestFile) -> HashSet<&str> {
    file.outline.items.iter().flat_map(|item| &item.binds).map(|name| names::last(name)).collect()
}

/// Each function or class, with its name.
fn functions(file: &TestFile) -> Vec<(&str, &Node)> {
    let functions = file.outline.tree.root.walk().filter(|node| node.role == Role::Function);
    functions.map(|node| (node.text_of("name"), node)).filter(|(name, _)| !name.is_empty()).collect()
}
