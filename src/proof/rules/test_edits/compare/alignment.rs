//! Lines up old pieces of code with new ones, at a bounded cost.

use std::cell::Cell;
use std::collections::HashMap;

use similar::{Algorithm, DiffOp};

use crate::proof::code::{Node, Role};

/// How many tokens may be looked at in one file, in search of what an edited piece became.
const TOKENS_FOR_A_FILE: usize = 4_000_000;
/// The most statements on each side of a block that are aligned after one of them has changed.
const MOST_ALIGNED: usize = 3000;

/// Once it is spent, whatever is not found unchanged counts as gone.
pub struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(TOKENS_FOR_A_FILE))
    }
}

impl Budget {
    pub fn spend(&self, tokens: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(tokens));
        self.0.get() > 0
    }
}

/// For each old statement, the place of the same one among the new. The places rise.
pub fn in_order(old: &[Node], new: &[Node]) -> Vec<Option<usize>> {
    let mut rest = new.iter().enumerate();
    let earliest: Vec<Option<usize>> =
        old.iter().map(|wanted| rest.find(|(_, node)| node.digest == wanted.digest).map(|(place, _)| place)).collect();
    if earliest.iter().all(Option::is_some) || old.len().max(new.len()) > MOST_ALIGNED {
        return earliest;
    }
    let digests = |nodes: &[Node]| nodes.iter().map(|node| node.digest).collect::<Vec<u64>>();
    let mut places = vec![None; old.len()];
    for step in similar::capture_diff_slices(Algorithm::Myers, &digests(old), &digests(new)) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            for offset in 0..len {
                places[old_index + offset] = Some(new_index + offset);
            }
        }
    }
    places
}

/// Takes from `new` one equal for each of `old`, in any order. Gives what is left of each.
pub fn without_equals<T>(old: Vec<T>, new: Vec<T>, digest: impl Fn(&T) -> u64) -> (Vec<T>, Vec<T>) {
    let counts = |all: &[T]| {
        let mut counts: HashMap<u64, usize> = HashMap::new();
        for one in all {
            *counts.entry(digest(one)).or_default() += 1;
        }
        counts
    };
    let left_over = |all: Vec<T>, mut other: HashMap<u64, usize>| {
        let is_left = |one: &T| match other.get_mut(&digest(one)) {
            Some(count) if *count > 0 => {
                *count -= 1;
                false
            }
            _ => true,
        };
        all.into_iter().filter(is_left).collect()
    };
    let in_old = counts(&old);
    let in_new = counts(&new);
    (left_over(old, in_new), left_over(new, in_old))
}

/// The candidates, with how alike each is to `old` from 0 to 100, most alike first.
pub fn by_likeness<'n, T>(
    old: &Node,
    candidates: impl Iterator<Item = (T, &'n Node)>,
    budget: &Budget,
) -> Vec<(T, usize)> {
    let wanted = tokens(old);
    let mut ranked = Vec::new();
    for (key, candidate) in candidates {
        let offered = tokens(candidate);
        let total = wanted.len() + offered.len();
        if !budget.spend(total + 1) {
            break;
        }
        ranked.push((key, (200 * shared(&wanted, &offered)).checked_div(total).unwrap_or(100)));
    }
    ranked.sort_by_key(|(_, likeness)| std::cmp::Reverse(*likeness));
    ranked
}

fn tokens(node: &Node) -> Vec<u64> {
    let mut digests: Vec<u64> = node.leaves().filter(|leaf| leaf.role != Role::Token).map(|leaf| leaf.digest).collect();
    digests.sort_unstable();
    digests
}

/// How many two sorted lists have in common.
pub fn shared(one: &[u64], other: &[u64]) -> usize {
    let mut other = other.iter().peekable();
    let is_shared = |digest: &&u64| {
        while other.next_if(|next| next < digest).is_some() {}
        other.next_if_eq(digest).is_some()
    };
    one.iter().filter(is_shared).count()
}
