//! Gives old code the new names of its variables and helpers, so that a rename is no difference.
//!
//! A name is only ever replaced by one that the old code lacks, so a wrong guess hides nothing: the two still differ.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::alignment;
use crate::proof::code::{Item, Kind, Node, Role, names};
use crate::proof::rules::test_file::TestFile;

/// The most names on each side that are paired.
const MOST_NAMES: usize = 64;
/// Less alike than this, out of 100, a new function of the code is not an old one renamed.
const LEAST_LIKENESS_IN_CODE: usize = 60;

/// A name, and whether it is a member's.
type Word<'n> = (&'n str, bool);

fn word(leaf: &Node) -> Option<Word<'_>> {
    matches!(leaf.role, Role::Name | Role::Member).then_some((&leaf.text, leaf.role == Role::Member))
}

/// The old item with the new one's local names. `None` if none was renamed.
pub fn locals(old: &Item, new: &Item) -> Option<Item> {
    let old_leaves: Vec<&Node> = old.parts().flat_map(Node::leaves).collect();
    let new_leaves: Vec<&Node> = new.parts().flat_map(Node::leaves).collect();
    let lost = own_words(&old_leaves, &new_leaves, old);
    let gained = own_words(&new_leaves, &old_leaves, new);
    let pairs = pair(&contexts(&old_leaves, &lost), &contexts(&new_leaves, &gained));
    if pairs.is_empty() {
        return None;
    }
    let mut renamed = old.clone();
    renamed.rewrite(&mut |node| {
        if let Some((name, _)) = word(node).and_then(|word| pairs.get(&word).copied()) {
            node.text = name.to_owned();
        }
    });
    Some(renamed)
}

/// The names that these leaves bind for themselves, and the others do not hold.
fn own_words<'n>(leaves: &[&'n Node], others: &[&Node], item: &Item) -> HashSet<Word<'n>> {
    let elsewhere: HashSet<Word<'_>> = others.iter().filter_map(|leaf| word(leaf)).collect();
    let read: HashSet<Word<'_>> = leaves.iter().filter(|leaf| !leaf.binds).filter_map(|leaf| word(leaf)).collect();
    // `{ a }` takes the field of that name, and a variable in capitals may be the environment's.
    let is_free_to_rename = |leaf: &&&Node| leaf.binds && !leaf.kind.starts_with("shorthand");
    let is_local = |word: &Word<'_>| {
        word.0.starts_with(|letter: char| letter.is_lowercase() || letter == '_') || read.contains(word)
    };
    let bound = leaves.iter().filter(is_free_to_rename).filter_map(|leaf| word(leaf));
    bound
        .filter(|word| is_local(word) && !elsewhere.contains(word) && !item.binds.iter().any(|own| own == word.0))
        .collect()
}

/// For each of these names, in the order of first use, digests of the words around each use.
fn contexts<'n>(leaves: &[&'n Node], wanted: &HashSet<Word<'n>>) -> Vec<(Word<'n>, Vec<u64>)> {
    let mut found: Vec<(Word<'n>, Vec<u64>)> = Vec::new();
    for (place, leaf) in leaves.iter().enumerate() {
        let Some(name) = word(leaf).filter(|name| wanted.contains(name)) else {
            continue;
        };
        if !found.iter().any(|(known, _)| *known == name) && found.len() < MOST_NAMES {
            found.push((name, Vec::new()));
        }
        let Some((_, digests)) = found.iter_mut().find(|(known, _)| *known == name) else {
            continue;
        };
        for offset in [-2, -1, 1, 2, 3, 4] {
            let neighbour = place.checked_add_signed(offset).and_then(|place| leaves.get(place));
            let is_renamed = neighbour.and_then(|leaf| word(leaf)).is_some_and(|name| wanted.contains(&name));
            let mut hasher = DefaultHasher::new();
            (offset, neighbour.filter(|_| !is_renamed).map(|leaf| &leaf.text)).hash(&mut hasher);
            digests.push(hasher.finish());
        }
    }
    found.iter_mut().for_each(|(_, digests)| digests.sort_unstable());
    found
}

/// Pairs the names whose uses are most alike.
fn pair<'o, 'n>(lost: &[(Word<'o>, Vec<u64>)], gained: &[(Word<'n>, Vec<u64>)]) -> HashMap<Word<'o>, Word<'n>> {
    let mut scored = Vec::new();
    for (old, old_uses) in lost {
        for (new, new_uses) in gained.iter().filter(|(new, _)| new.1 == old.1) {
            scored.push((200 * alignment::shared(old_uses, new_uses) / (old_uses.len() + new_uses.len()), *old, *new));
        }
    }
    scored.sort_by_key(|(score, ..)| std::cmp::Reverse(*score));
    let mut pairs = HashMap::new();
    let mut taken = HashSet::new();
    for (score, old, new) in scored {
        if score > 0 && !pairs.contains_key(&old) && taken.insert(new) {
            pairs.insert(old, new);
        }
    }
    pairs
}

/// The old file with the new one's names for its helpers, variables and imports. `None` if none was renamed.
pub fn definitions(before: &TestFile, after: &TestFile) -> Option<TestFile> {
    let lost = own_definitions(before, after);
    let mut gained = own_definitions(after, before);
    let mut pairs: BTreeMap<String, String> = BTreeMap::new();
    for (old_name, old) in lost {
        let is_same_sort = |new: &Item| new.kind == old.kind && (old.kind != Kind::Import || new.name == old.name);
        let offered = gained.iter().enumerate().filter(|(_, (_, new))| is_same_sort(new));
        let ranked = alignment::by_likeness(
            &old.body,
            offered.map(|(place, (_, new))| (place, &new.body)),
            &alignment::Budget::default(),
        );
        if let Some(&(place, _)) = ranked.first().filter(|(_, likeness)| *likeness >= 40) {
            pairs.insert(old_name.to_owned(), gained.remove(place).0.to_owned());
        }
    }
    (!pairs.is_empty()).then(|| with_names(before, &pairs, Sources::Kept))
}

/// Pairs each function that has gone from a file with the new one that is most like it.
pub fn renamed_functions(before: &[(&str, &Node)], after: &[(&str, &Node)]) -> Vec<(String, String)> {
    let mut gained = absent_from(before, after);
    let mut pairs = Vec::new();
    for (old_name, old) in absent_from(after, before) {
        let offered = gained.iter().enumerate().map(|(place, (_, new))| (place, *new));
        let ranked = alignment::by_likeness(old, offered, &alignment::Budget::default());
        if let Some(&(place, _)) = ranked.first().filter(|(_, likeness)| *likeness >= LEAST_LIKENESS_IN_CODE) {
            pairs.push((old_name.to_owned(), gained.remove(place).0.to_owned()));
        }
    }
    pairs
}

fn absent_from<'n>(others: &[(&str, &Node)], functions: &[(&'n str, &'n Node)]) -> Vec<(&'n str, &'n Node)> {
    let known: HashSet<&str> = others.iter().map(|(name, _)| *name).collect();
    functions.iter().copied().filter(|(name, _)| !known.contains(name)).take(MOST_NAMES).collect()
}

/// The old tests with the new names of the code that they call. `None` if they call none that was renamed.
pub fn following_code(before: &TestFile, renamed: &BTreeMap<String, String>) -> Option<TestFile> {
    let mut words = before.outline.tree.root.leaves().filter_map(word);
    words.any(|(name, _)| renamed.contains_key(name)).then(|| with_names(before, renamed, Sources::Renamed))
}

/// What becomes of the place that an import takes its name from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sources {
    Kept,
    Renamed,
}

fn with_names(before: &TestFile, pairs: &BTreeMap<String, String>, sources: Sources) -> TestFile {
    let rename = |name: &mut String| {
        if let Some(new) = pairs.get(names::last(name)) {
            name.replace_range(name.len() - names::last(name).len().., new);
        }
    };
    let mut outline = before.outline.clone();
    for item in &mut outline.items {
        item.binds.iter_mut().for_each(rename);
        if item.kind != Kind::Import || sources == Sources::Renamed {
            rename(&mut item.name);
        }
        item.rewrite(&mut |node| {
            if word(node).is_some() {
                rename(&mut node.text);
            }
        });
    }
    TestFile::new(outline, before.purpose)
}

/// What a file defines, under names that the other does not hold at all.
fn own_definitions<'f>(file: &'f TestFile, other: &TestFile) -> Vec<(&'f str, &'f Item)> {
    let words: HashSet<&str> = other.outline.tree.root.leaves().filter_map(word).map(|(name, _)| name).collect();
    let items = file.items().filter(|(_, item)| !matches!(item.kind, Kind::Test | Kind::Hook));
    let named = items.filter_map(|(_, item)| Some((names::last(item.binds.first()?), item)));
    named.filter(|(name, _)| !words.contains(name)).take(MOST_NAMES).collect()
}
