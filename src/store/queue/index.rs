//! Entries that can be looked up by id and by file stem.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::Entry;
use super::discover::Listing;
use crate::base::finding::Finding;

pub struct Index {
    pub entries: Vec<Entry>,
    pub unreadable: Vec<Finding>,
    by_folded_id: HashMap<String, Vec<usize>>,
    by_stem: OnceLock<HashMap<String, usize>>,
}

impl Index {
    pub fn of(listing: Listing) -> Self {
        let Listing { entries, unreadable } = listing;
        let mut by_folded_id: HashMap<_, Vec<_>> = HashMap::with_capacity(entries.len());
        for (place, entry) in entries.iter().enumerate() {
            by_folded_id.entry(entry.spec.id.folded()).or_default().push(place);
        }
        Self { entries, unreadable, by_folded_id, by_stem: OnceLock::new() }
    }

    /// The entries whose id another has too.
    pub fn twins(&self) -> Vec<&Entry> {
        if self.by_folded_id.len() == self.entries.len() {
            return Vec::new();
        }
        let shared = self.by_folded_id.values().filter(|places| places.len() > 1);
        shared.flatten().map(|&place| &self.entries[place]).collect()
    }

    /// The same index, less the entries for which this holds.
    pub fn without(mut self, is_left_out: impl Fn(&Entry) -> bool) -> Self {
        self.entries.retain(|entry| !is_left_out(entry));
        Self::of(Listing { entries: self.entries, unreadable: self.unreadable })
    }

    /// Every entry with this id, in any letter case.
    pub fn with_id(&self, id: &str) -> impl Iterator<Item = &Entry> {
        self.places_of(id).iter().map(|&place| &self.entries[place])
    }

    /// The entry with this id, else with this file stem.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.place_of(name).map(|place| &self.entries[place])
    }

    /// Where in `entries` the one with this id is, else the one with this file stem.
    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.places_of(name).first().or_else(|| self.by_stem().get(name)).copied()
    }

    fn places_of(&self, id: &str) -> &[usize] {
        self.by_folded_id.get(id).or_else(|| self.by_folded_id.get(&id.to_lowercase())).map_or(&[], Vec::as_slice)
    }

    fn by_stem(&self) -> &HashMap<String, usize> {
        self.by_stem.get_or_init(|| {
            // In reverse, so that the first of two entries with one stem is the one that stays.
            self.entries.iter().enumerate().rev().map(|(place, entry)| (entry.stem().to_owned(), place)).collect()
        })
    }
}
