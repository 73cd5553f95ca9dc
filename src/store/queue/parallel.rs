//! Spreads work on a long list over every core.

use std::cmp::Ordering;

use rayon::prelude::*;

/// The least number of items for which starting threads saves more than it costs.
const WORTH_THREADS: usize = 128;

/// Maps the items in order, on every core if there are enough to be worth it.
pub fn map_all<'a, T: Sync, U: Send>(items: &'a [T], map: impl Fn(&'a T) -> U + Send + Sync) -> Vec<U> {
    if items.len() < WORTH_THREADS {
        items.iter().map(map).collect()
    } else {
        items.par_iter().with_min_len(16).map(map).collect()
    }
}

pub fn sort_unstable_by<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    if items.len() < WORTH_THREADS { items.sort_unstable_by(compare) } else { items.par_sort_unstable_by(compare) }
}
