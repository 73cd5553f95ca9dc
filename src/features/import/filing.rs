//! Files imported work in the inbox, once, with its dependencies under their new ids.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::format::Format;
use super::item::Item;
use super::reading;
use crate::base::error::{Error, Result};
use crate::base::{graph, text};
use crate::factory::{Draft, Factory, UsedIds};
use crate::spec::{SpecId, is_placeholder};
use crate::store::queue::Queue;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Imported {
    pub imported: Vec<Filed>,
    pub skipped: Vec<Skipped>,
    pub errors: Vec<Error>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Filed {
    pub id: SpecId,
    pub title: String,
    pub source: String,
    pub criteria: Vec<String>,
    pub depends_on: Vec<String>,
    /// What the source says that has no place in a spec's keys or criteria.
    pub unmapped: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Skipped {
    pub source: String,
    pub reason: String,
}

/// The id of each item's spec, by the item's key.
type Ids = HashMap<String, SpecId>;

pub fn import(factory: &Factory, sources: &[String], format: Option<Format>, dry_run: bool) -> Result<Imported> {
    let mut result = Imported::default();
    let mut items = Vec::new();
    for typed in sources {
        for piece in reading::read(&factory.project, &factory.cwd, typed, format) {
            match piece {
                Ok(read) => items.extend(read),
                Err(error) => result.errors.push(error),
            }
        }
    }
    let locked_queue = factory.locked_queue()?;
    let done: HashSet<String> = items.iter().filter(|item| item.is_done).map(|item| item.key.clone()).collect();
    // All ids are settled first, since an item may wait for a later one.
    let (new_items, ids) = assign_ids(items, &locked_queue.queue, &mut result.skipped);
    // Each is written after those that it waits for, and none after a failure, so that the queue is sound at every step.
    for item in in_dependency_order(new_items) {
        let id = ids[&item.key].clone();
        let Item { key, draft, unmapped, .. } = finish_draft(item, &ids, &done);
        if !dry_run && let Err(error) = locked_queue.file(&id, &draft) {
            result.errors.push(error);
            break;
        }
        let Draft { title, criteria, after, .. } = draft;
        result.imported.push(Filed { id, title, source: key, criteria, depends_on: after, unmapped });
    }
    Ok(result)
}

/// Gives the items that need a spec, and the ids of those and of all that were imported before.
fn assign_ids(items: Vec<Item>, queue: &Queue, skipped: &mut Vec<Skipped>) -> (Vec<Item>, Ids) {
    let mut ids = Ids::new();
    for entry in queue.all() {
        if let Some(key) = &entry.spec.imported_from {
            ids.insert(key.clone(), entry.spec.id.clone());
        }
    }
    let mut used = UsedIds::of(queue);
    let mut new_items = Vec::new();
    for item in items {
        if let Some(id) = ids.get(&item.key) {
            skipped.push(Skipped { source: item.key, reason: format!("it is imported already, as {id}") });
        } else if item.is_done {
            skipped.push(Skipped { source: item.key, reason: "it is done".into() });
        } else {
            let wanted = SpecId::from_title(item.draft.id.as_ref().unwrap_or(&item.draft.title));
            ids.insert(item.key.clone(), used.take_like(&wanted));
            new_items.push(item);
        }
    }
    (new_items, ids)
}

fn in_dependency_order(mut items: Vec<Item>) -> Vec<Item> {
    let places: HashMap<&String, usize> = items.iter().map(|item| &item.key).zip(0..).collect();
    let waits_for: Vec<Vec<usize>> =
        items.iter().map(|item| item.after.iter().filter_map(|key| places.get(key).copied()).collect()).collect();
    let order = graph::order(&waits_for);
    order.sorted.into_iter().chain(order.stuck).map(|place| std::mem::take(&mut items[place])).collect()
}

/// Makes an item's draft fit to file: no open question as a criterion, dependencies by id, and a title on one line.
fn finish_draft(mut item: Item, ids: &Ids, done: &HashSet<String>) -> Item {
    let draft = &mut item.draft;
    for criterion in draft.criteria.extract_if(.., |criterion| is_open_question(criterion)) {
        item.unmapped.push(format!("an open question is no criterion: {criterion}"));
    }
    if draft.criteria.is_empty() {
        item.unmapped.push("no criteria were found, so the grill will ask".to_owned());
    }
    for other in item.after.iter().filter(|other| **other != item.key) {
        match ids.get(other) {
            Some(id) => draft.after.push(id.to_string()),
            None if done.contains(other) => {}
            None => item.unmapped.push(format!("it waits for {other}, which is not imported")),
        }
    }
    let title = text::one_line(&text::inert(&draft.title));
    draft.title = if title.is_empty() { item.key.clone() } else { title };
    draft.imported_from = Some(item.key.clone());
    item
}

fn is_open_question(criterion: &str) -> bool {
    is_placeholder(criterion) || criterion.contains("[NEEDS CLARIFICATION")
}
