//! Files imported work in the inbox, once, with its dependencies under their new ids.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::format::Format;
use super::item::Item;
use crate::base::error::{Error, Result};
use crate::base::{graph, text};
use crate::factory::{Draft, Factory, UsedIds};
use crate::spec::{SpecId, is_placeholder};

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

pub fn import(factory: &Factory, sources: &[String], format: Option<Format>, dry_run: bool) -> Result<Imported> {
    let (mut result, mut items) = (Imported::default(), Vec::new());
    for read in sources.iter().flat_map(|typed| super::reading::read(&factory.project, &factory.cwd, typed, format)) {
        match read {
            Ok(read) => items.extend(read),
            Err(error) => result.errors.push(error),
        }
    }
    let locked_queue = factory.locked_queue()?;
    let mut ids: HashMap<String, SpecId> = locked_queue
        .queue
        .all()
        .filter_map(|entry| Some((entry.spec.imported_from.clone()?, entry.spec.id.clone())))
        .collect();
    let done: HashSet<String> = items.iter().filter(|item| item.is_done).map(|item| item.key.clone()).collect();
    let mut used = UsedIds::of(&locked_queue.queue);
    // All ids are settled first, since an item may wait for a later one.
    items.retain(|item| {
        let reason = match ids.get(&item.key) {
            Some(id) => format!("it is imported already, as {id}"),
            None if item.is_done => "it is done".into(),
            None => {
                let wanted = SpecId::from_title(item.draft.id.as_ref().unwrap_or(&item.draft.title));
                ids.insert(item.key.clone(), used.take_like(&wanted));
                return true;
            }
        };
        result.skipped.push(Skipped { source: item.key.clone(), reason });
        false
    });
    // Each is written after those that it waits for, and none after a failure, so that the queue is sound at every step.
    let places: HashMap<&String, usize> = items.iter().map(|item| &item.key).zip(0..).collect();
    let waits_for: Vec<Vec<usize>> =
        items.iter().map(|item| item.after.iter().filter_map(|key| places.get(key).copied()).collect()).collect();
    let order = graph::order(&waits_for);
    for place in order.sorted.into_iter().chain(order.stuck) {
        let item = std::mem::take(&mut items[place]);
        let id = ids[&item.key].clone();
        let (draft, unmapped) = item.settle(&ids, &done);
        match if dry_run { Ok(()) } else { locked_queue.file(&id, &draft).map(drop) } {
            Ok(()) => result.imported.push(Filed {
                id,
                title: draft.title,
                source: draft.imported_from.unwrap_or_default(),
                criteria: draft.criteria,
                depends_on: draft.after,
                unmapped,
            }),
            Err(error) => {
                result.errors.push(error);
                break;
            }
        }
    }
    Ok(result)
}

impl Item {
    fn settle(self, ids: &HashMap<String, SpecId>, done: &HashSet<String>) -> (Draft, Vec<String>) {
        let Self { key, after, mut draft, mut unmapped, .. } = self;
        let open = draft
            .criteria
            .extract_if(.., |criterion| is_placeholder(criterion) || criterion.contains("[NEEDS CLARIFICATION"));
        unmapped.extend(open.map(|criterion| format!("an open question is no criterion: {criterion}")));
        unmapped.extend(draft.criteria.is_empty().then(|| "no criteria were found, so the grill will ask".to_owned()));
        for other in after.iter().filter(|other| **other != key) {
            match ids.get(other) {
                Some(id) => draft.after.push(id.to_string()),
                None if done.contains(other) => {}
                None => unmapped.push(format!("it waits for {other}, which is not imported")),
            }
        }
        let title = Some(text::one_line(&text::inert(&draft.title))).filter(|title| !title.is_empty());
        (Draft { title: title.unwrap_or(key.clone()), imported_from: Some(key), ..draft }, unmapped)
    }
}
