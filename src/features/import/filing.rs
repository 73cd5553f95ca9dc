//! Files imported work in the inbox, once, with its dependencies under their new ids.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::format::Format;
use super::item::{Item, MAX_DEPENDENCIES, Skip};
use super::{ordering, reading};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::{Draft, Factory, UsedIds};
use crate::spec::{SpecId, is_placeholder};
use crate::store::queue::Queue;

/// Together with the limit on quoted text, these keep a spec below the size that can be read.
const MAX_CRITERIA: usize = 500;
const MAX_CRITERIA_BYTES: usize = 256 * 1024;
const MAX_TITLE_CHARS: usize = 300;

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
        for read in reading::read(&factory.project, &factory.cwd, typed, format) {
            match read.and_then(require_fit) {
                Ok(item) => items.push(item),
                Err(error) => result.errors.push(error),
            }
        }
    }
    let items = without_namesakes(items, &mut result.errors);
    let locked_queue = factory.locked_queue()?;
    let done: HashSet<String> = items
        .iter()
        .filter(|item| item.skip.as_ref().is_some_and(Skip::is_finished))
        .map(|item| item.key.clone())
        .collect();
    // All ids are settled first, since an item may wait for a later one.
    let (new_items, ids) = assign_ids(items, &locked_queue.queue, &mut result.skipped);
    // Each is written after those that it waits for, and none after a failure, so that the queue is sound at every step.
    for item in ordering::in_dependency_order(new_items) {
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

/// Refuses an item that is too large for one spec. To cut it short would change what it asks for.
fn require_fit(item: Item) -> Result<Item> {
    let criteria = &item.draft.criteria;
    let excess = if item.skip.is_some() {
        return Ok(item);
    } else if criteria.len() > MAX_CRITERIA {
        format!("has more than {MAX_CRITERIA} criteria")
    } else if criteria.iter().map(String::len).sum::<usize>() > MAX_CRITERIA_BYTES {
        format!("has more than {} KiB of criteria", MAX_CRITERIA_BYTES / 1024)
    } else if item.after.len() > MAX_DEPENDENCIES {
        format!("waits for more than {MAX_DEPENDENCIES} others")
    } else {
        return Ok(item);
    };
    Err(Error::usage(Code::TooLarge, format!("{}: {} {excess}", item.place, item.key))
        .hint("split it where it is written, and import again"))
}

/// Leaves out open work whose key is that of other open work, which would pass for imported already.
fn without_namesakes(items: Vec<Item>, errors: &mut Vec<Error>) -> Vec<Item> {
    let mut firsts: HashMap<String, (String, String)> = HashMap::new();
    let mut kept = Vec::new();
    for item in items {
        if item.skip.is_none() {
            let own = (item.place.clone(), item.draft.title.clone());
            let (first, title) = firsts.entry(item.key.clone()).or_insert(own);
            if *first != item.place || *title != item.draft.title {
                let message = format!("{}: {} is also the id of the item at {first}", item.place, item.key);
                errors
                    .push(Error::usage(Code::DuplicateId, message).hint("give it an id of its own, and import again"));
                continue;
            }
        }
        kept.push(item);
    }
    kept
}

/// Gives the items that need a spec, and the ids of those and of all that were imported before.
fn assign_ids(items: Vec<Item>, queue: &Queue, skipped: &mut Vec<Skipped>) -> (Vec<Item>, Ids) {
    let mut ids = Ids::new();
    for entry in queue.dropped().iter().chain(queue.all()) {
        if let Some(key) = &entry.spec.imported_from {
            ids.insert(key.clone(), entry.spec.id.clone());
        }
    }
    let mut used = UsedIds::of(queue);
    let mut new_items = Vec::new();
    for item in items {
        if let Some(id) = ids.get(&item.key) {
            let fate = if queue.dropped_entry(id.as_str()).is_some() { ", and was dropped" } else { "" };
            skipped.push(Skipped { source: item.key, reason: format!("it is imported already, as {id}{fate}") });
        } else if let Some(skip) = item.skip {
            skipped.push(Skipped { source: item.key, reason: skip.to_string() });
        } else {
            let wanted = SpecId::from_title(item.draft.id.as_ref().unwrap_or(&item.draft.title));
            ids.insert(item.key.clone(), used.take_like(&wanted));
            new_items.push(item);
        }
    }
    (new_items, ids)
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
    for other in &item.after {
        match ids.get(other) {
            Some(id) => draft.after.push(id.to_string()),
            None if done.contains(other) => {}
            None => item.unmapped.push(format!("it waits for {other}, which is not imported")),
        }
    }
    draft.priority = draft.priority.as_deref().map(short_line).filter(|priority| !priority.is_empty());
    let title = short_line(&draft.title);
    draft.title = if title.is_empty() { item.key.clone() } else { title };
    draft.imported_from = Some(item.key.clone());
    item
}

fn short_line(words: &str) -> String {
    text::shorten(&text::one_line(&text::inert(words)), MAX_TITLE_CHARS)
}

fn is_open_question(criterion: &str) -> bool {
    is_placeholder(criterion) || criterion.contains("[NEEDS CLARIFICATION")
}
