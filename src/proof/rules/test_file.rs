//! One version of a file, with the items in it that bear on tests and what their names mean.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::proof::code::{Code, Item, Kind, Outline, Scoping, Unreadable, names};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// All of it is for tests.
    Tests,
    /// It is code, which may hold some.
    Source,
}

pub struct TestFile {
    pub outline: Outline,
    pub purpose: Purpose,
    /// The places in the outline of the items that bear on tests.
    pub places: Vec<usize>,
    /// The places of the items that give a name its meaning, by their group and that name.
    definitions: HashMap<(usize, String), Vec<usize>>,
    /// The places of the hooks and plain statements in each group.
    surroundings: HashMap<usize, Vec<usize>>,
    /// The places of the imports that bring in all of a module, wherever they stand.
    wildcards: Vec<usize>,
    /// The tests and classes that a later definition replaces.
    replaced: HashSet<usize>,
}

impl TestFile {
    pub fn read(code: &'static dyn Code, path: &str, text: &str, purpose: Purpose) -> Result<Self, Unreadable> {
        Ok(Self::new(Outline::read(code, path, text)?, purpose))
    }

    pub fn new(outline: Outline, purpose: Purpose) -> Self {
        let places = outline.test_items(purpose == Purpose::Tests);
        let mut definitions: HashMap<(usize, String), Vec<usize>> = HashMap::new();
        let mut surroundings: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut latest = HashMap::new();
        let mut replaced = HashSet::new();
        for &place in &places {
            let item = &outline.items[place];
            if matches!(item.kind, Kind::Hook | Kind::Statement) {
                surroundings.entry(item.parent).or_default().push(place);
            }
            for name in &item.binds {
                definitions.entry((item.parent, name.clone())).or_default().push(place);
                if outline.code.scoping() != Scoping::Declared {
                    replaced.extend(latest.insert((outline.full_name(item.parent), name), place));
                }
            }
        }
        let is_wildcard =
            |&place: &usize| outline.items[place].kind == Kind::Import && outline.items[place].binds.is_empty();
        let wildcards = (0..outline.items.len()).filter(is_wildcard).collect();
        Self { outline, purpose, places, definitions, surroundings, wildcards, replaced }
    }

    pub fn item(&self, place: usize) -> &Item {
        &self.outline.items[place]
    }

    pub fn items(&self) -> impl Iterator<Item = (usize, &Item)> {
        self.places.iter().map(|&place| (place, self.item(place)))
    }

    pub fn tests(&self) -> impl Iterator<Item = usize> {
        self.items().filter(|(_, item)| matches!(item.kind, Kind::Test | Kind::Script)).map(|(place, _)| place)
    }

    pub fn has_tests(&self) -> bool {
        self.tests().next().is_some()
    }

    /// What a path means where an item stands: each overload, or else the one definition that counts.
    pub fn resolve(&self, place: usize, path: &str) -> &[usize] {
        let first_two = path.match_indices('.').nth(1).map_or(path, |(end, _)| &path[..end]);
        for group in self.outline.groups_around(place) {
            for name in [first_two, names::first(path)] {
                if let Some(places) = self.definitions.get(&(group, name.to_owned())) {
                    let is_dynamic = self.outline.code.scoping() != Scoping::Declared;
                    return if is_dynamic { &places[places.len() - 1..] } else { places };
                }
            }
        }
        &[]
    }

    /// The hooks and the plain statements that run around an item.
    pub fn surroundings(&self, place: usize) -> Vec<usize> {
        let groups = self.outline.groups_around(place);
        groups.filter_map(|group| self.surroundings.get(&group)).flatten().copied().collect()
    }

    pub fn wildcards(&self) -> impl Iterator<Item = &Item> {
        self.wildcards.iter().map(|&place| self.item(place))
    }

    pub fn is_replaced(&self, place: usize) -> bool {
        [place].into_iter().chain(self.outline.groups_around(place)).any(|place| self.replaced.contains(&place))
    }

    /// The places of its items that `other` does not hold as they are, under the same name.
    pub fn items_beyond(&self, other: Option<&Self>) -> Vec<usize> {
        let mut held: HashMap<_, usize> = HashMap::new();
        if let Some(other) = other {
            for &place in &other.places {
                *held.entry(other.identity(place)).or_default() += 1;
            }
        }
        let is_beyond = |&place: &usize| match held.get_mut(&self.identity(place)) {
            Some(count) if *count > 0 => {
                *count -= 1;
                false
            }
            _ => true,
        };
        self.places.iter().copied().filter(is_beyond).collect()
    }

    fn identity(&self, place: usize) -> (Kind, String, &[String], Vec<u64>) {
        let item = self.item(place);
        (item.kind, self.outline.full_name(place), &item.binds, item.parts().map(|part| part.digest).collect())
    }

    /// The source of this part of it.
    pub fn quote(&self, span: &std::ops::Range<usize>) -> String {
        self.outline.tree.source(span).to_owned()
    }
}

/// The paths that an item reads and does not itself define.
pub fn free_paths(item: &Item) -> BTreeSet<String> {
    let own: HashSet<&str> = item.parts().flat_map(names::bound).collect();
    let is_own = |name: &str| own.contains(name) && !["self", "this"].contains(&name) && !name.starts_with('@');
    item.parts()
        .flat_map(names::used)
        .chain(item.declared_by.clone())
        .filter(|path| !is_own(names::first(path)))
        .collect()
}
