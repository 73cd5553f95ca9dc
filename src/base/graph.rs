//! Ordering of things that wait for each other: specs by `depends_on`, checks by `needs`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub struct Order {
    /// Every node that can be reached, after all it waits for; otherwise the lowest index first.
    pub sorted: Vec<usize>,
    /// The nodes in a cycle or behind one.
    pub stuck: Vec<usize>,
}

/// Sorts the nodes. `waits_for[n]` lists the nodes that must come before node `n`.
pub fn order(waits_for: &[Vec<usize>]) -> Order {
    let mut waiting: Vec<usize> = waits_for.iter().map(Vec::len).collect();
    let mut unblocks = vec![Vec::new(); waits_for.len()];
    for (node, earlier) in waits_for.iter().enumerate() {
        for &other in earlier {
            unblocks[other].push(node);
        }
    }
    let mut free: BinaryHeap<_> = (0..waiting.len()).filter(|&node| waiting[node] == 0).map(Reverse).collect();
    let mut sorted = Vec::with_capacity(waiting.len());
    while let Some(Reverse(node)) = free.pop() {
        sorted.push(node);
        for &next in &unblocks[node] {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                free.push(Reverse(next));
            }
        }
    }
    Order { sorted, stuck: (0..waiting.len()).filter(|&node| waiting[node] > 0).collect() }
}

/// Finds cycles: at least one if there is any, and no node in two of them.
pub fn cycles(waits_for: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let stuck = order(waits_for).stuck;
    let mut visited = vec![false; waits_for.len()];
    let mut found = Vec::new();
    for &start in &stuck {
        let mut walk = Vec::new();
        let mut next = Some(start);
        while let Some(node) = next
            && !visited[node]
        {
            visited[node] = true;
            walk.push(node);
            next = waits_for[node].iter().copied().find(|other| stuck.binary_search(other).is_ok());
        }
        if let Some(first) = walk.iter().position(|&node| Some(node) == next) {
            found.push(walk.split_off(first));
        }
    }
    found
}

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    OnPath,
    Over,
}

/// The edges that close a circle in one walk of the graph. Without them it has none.
pub fn closing_edges(waits_for: &[Vec<usize>]) -> Vec<(usize, usize)> {
    let mut visits = vec![Visit::NotYet; waits_for.len()];
    let mut closing = Vec::new();
    // From the last, so that it is an early item which stops waiting for a later one.
    for start in (0..waits_for.len()).rev() {
        if !matches!(visits[start], Visit::NotYet) {
            continue;
        }
        visits[start] = Visit::OnPath;
        let mut path = vec![(start, waits_for[start].iter())];
        while let Some((node, edges)) = path.last_mut() {
            let Some(&other) = edges.next() else {
                visits[*node] = Visit::Over;
                path.pop();
                continue;
            };
            match visits[other] {
                Visit::NotYet => {
                    visits[other] = Visit::OnPath;
                    path.push((other, waits_for[other].iter()));
                }
                Visit::OnPath => closing.push((*node, other)),
                Visit::Over => {}
            }
        }
    }
    closing
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_node_is_sorted_after_its_dependencies_or_stuck_on_a_real_cycle(
            graph in prop::collection::vec(prop::collection::vec(0..8usize, 0..2), 8)
        ) {
            let Order { sorted, stuck } = order(&graph);
            prop_assert_eq!(sorted.len() + stuck.len(), 8);
            for (place, &node) in sorted.iter().enumerate() {
                prop_assert!(graph[node].iter().all(|other| sorted[..place].contains(other)));
            }
            let found = cycles(&graph);
            prop_assert_eq!(found.is_empty(), stuck.is_empty());
            for cycle in found {
                for (place, &node) in cycle.iter().enumerate() {
                    prop_assert!(graph[node].contains(&cycle[(place + 1) % cycle.len()]));
                }
            }
        }
    }
}
