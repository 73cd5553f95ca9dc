//! Puts items after those that they wait for, with no dependency twice and none in a circle.

use std::collections::{HashMap, HashSet};

use super::item::Item;
use crate::base::graph;

pub fn in_dependency_order(mut items: Vec<Item>) -> Vec<Item> {
    for item in &mut items {
        let mut seen = HashSet::from([item.key.clone()]);
        item.after.retain(|other| seen.insert(other.clone()));
    }
    // No spec of a circle could ever start, and `check` would refuse the queue.
    for (place, other) in graph::closing_edges(&graph_of(&items)) {
        let other_key = items[other].key.clone();
        let item = &mut items[place];
        item.after.retain(|key| *key != other_key);
        item.unmapped.push(format!("it does not wait for {other_key}, which waits for it"));
    }
    let order = graph::order(&graph_of(&items));
    order.sorted.into_iter().chain(order.stuck).map(|place| std::mem::take(&mut items[place])).collect()
}

/// For each item, the places of those that it waits for.
fn graph_of(items: &[Item]) -> Vec<Vec<usize>> {
    let places: HashMap<&String, usize> = items.iter().map(|item| &item.key).zip(0..).collect();
    items.iter().map(|item| item.after.iter().filter_map(|key| places.get(key).copied()).collect()).collect()
}
