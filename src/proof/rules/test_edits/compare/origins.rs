//! Which old statement each statement of a block came from.

use std::collections::HashSet;
use std::ops::Range;

use super::alignment::{self, Budget};
use super::strictness::is_inert;
use crate::proof::code::{Effect, Node, Role, names};

/// Less alike than this, out of 100, a new statement is not shown as what an old one became.
const LEAST_LIKENESS: usize = 30;
/// What stands around a declaration in some grammars.
const DECLARING_KINDS: [&str; 3] =
    ["variable_declaration", "local_variable_declaration", "local_declaration_statement"];

pub struct Origins<'a> {
    new: &'a [Node],
    /// For each old statement, the place of the same one among the new.
    anchors: Vec<Option<usize>>,
    /// For each new statement, the index of the old one that it came from.
    origins: Vec<Option<usize>>,
    budget: &'a Budget,
}

impl<'a> Origins<'a> {
    pub fn new(old: &[Node], new: &'a [Node], budget: &'a Budget) -> Self {
        let anchors = alignment::in_order(old, new);
        let mut origins = vec![None; new.len()];
        for (index, place) in anchors.iter().enumerate() {
            if let Some(place) = *place {
                origins[place] = Some(index);
            }
        }
        Self { new, anchors, origins, budget }
    }

    /// Each old statement that is not there unchanged, with the places between those of its neighbours.
    pub fn missing(&self) -> Vec<(usize, Range<usize>)> {
        let mut missing: Vec<(usize, Range<usize>)> = Vec::new();
        let mut start = 0;
        // How many of them have had their gap closed by a later statement.
        let mut closed = 0;
        for (index, anchor) in self.anchors.iter().enumerate() {
            let Some(place) = *anchor else {
                missing.push((index, start..self.new.len()));
                continue;
            };
            for (_, gap) in &mut missing[closed..] {
                gap.end = place;
            }
            closed = missing.len();
            start = place + 1;
        }
        missing
    }

    pub fn set(&mut self, place: usize, index: usize) {
        self.origins[place] = Some(index);
    }

    /// The statements at these places, for as long as the budget lasts.
    fn within(&self, places: Range<usize>) -> impl Iterator<Item = (usize, &'a Node)> {
        let new = self.new;
        places
            .map(move |place| (place, &new[place]))
            .take_while(|(_, node)| self.budget.spend(node.span.len() / 16 + 1))
    }

    /// Those of them that came from no old statement.
    pub fn free(&self, places: Range<usize>) -> impl Iterator<Item = (usize, &'a Node)> {
        self.within(places).filter(|(place, _)| self.origins[*place].is_none())
    }

    /// The place of the same statement elsewhere in the block, if nothing that it passed could bear on it.
    pub fn moved(&self, old: &Node, from: usize) -> Option<usize> {
        let (place, _) = self.free(0..self.new.len()).find(|(_, new)| new.digest == old.digest)?;
        let own: HashSet<&str> = names::bound(old).collect();
        let used = names::used(old);
        let is_shared = |name: &str| own.contains(name) || used.iter().any(|path| names::first(path) == name);
        let is_action = |node: &Node| !node.asserts() && names::bound(node).next().is_none() && !is_inert(node);
        let is_subtest = |node: &Node| node.role == Role::Call && node.walk().any(|part| part.role == Role::Function);
        let is_independent = |other: &Node| {
            let reads_own = names::used(other).iter().any(|path| own.contains(names::first(path)));
            (is_subtest(other) && is_subtest(old))
                || !(reads_own || names::bound(other).any(is_shared) || is_action(other) || is_action(old))
        };
        let mut passed = (from.min(place)..from.max(place)).filter(|&between| self.origins[between].is_some());
        passed.all(|between| is_independent(&self.new[between])).then_some(place)
    }

    /// The place of a statement that makes the same call as an old one, and now keeps or checks its result.
    pub fn captured(&self, old: &Node, gap: Range<usize>, is_harmless: &dyn Fn(&Node) -> bool) -> Option<usize> {
        let is_unread = old.role == Role::Assignment && is_harmless(old);
        let call = if is_unread { old.child("right")? } else { old };
        if (call.role != Role::Call && !call.kind.starts_with("await")) || call.asserts() {
            return None;
        }
        let always_runs = |node: &Node| {
            matches!(node.role, Role::Declaration | Role::Assignment | Role::Call | Role::Arguments | Role::Access)
                || DECLARING_KINDS.contains(&node.kind)
                || node.child("initializer").is_some()
        };
        let captures =
            |new: &Node| new.walk_into(always_runs).any(|node| node.digest == call.digest) && is_harmless(new);
        self.free(gap).find(|(_, new)| captures(new)).map(|(place, _)| place)
    }

    /// The new statement that stands in the place of a lost one, if any does.
    pub fn take_nearest(&mut self, old: &Node, index: usize, gap: Range<usize>) -> Option<&'a Node> {
        let wrapper = self.within(gap.clone()).find(|(_, new)| wraps(new, old)).map(|(place, _)| place);
        let is_near = |&(place, likeness): &(usize, usize)| {
            likeness >= LEAST_LIKENESS || self.new.len() == 1 || (old.asserts() && self.new[place].asserts())
        };
        let most_alike = || alignment::by_likeness(old, self.free(gap), self.budget).into_iter().find(is_near);
        let place = wrapper.or_else(|| Some(most_alike()?.0))?;
        self.origins[place].get_or_insert(index);
        Some(&self.new[place])
    }

    /// Each added statement, with the index of the first old one that follows it.
    pub fn added(&self) -> Vec<(&'a Node, usize)> {
        let mut added = Vec::new();
        let mut next_old = 0;
        for (statement, origin) in self.new.iter().zip(&self.origins) {
            match origin {
                // After a failure, nothing is left to hide.
                Some(_) if statement.effect == Some(Effect::Fail) => break,
                Some(index) => next_old = next_old.max(index + 1),
                None => added.push((statement, next_old)),
            }
        }
        added
    }
}

pub fn wraps(outer: &Node, statement: &Node) -> bool {
    outer.walk().skip(1).any(|part| part.digest == statement.digest)
}
