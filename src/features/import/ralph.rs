//! Reads a Ralph `prd.json` as a spec for each story.

use super::criteria;
use super::item::{Item, MAX_SHARED_CHARS, Skip, remark_on_status};
use super::json::{Document, Record};
use super::source::Source;
use crate::base::error::Result;
use crate::base::text;
use crate::factory::Draft;

const KNOWN_KEYS: &str =
    "id title description acceptanceCriteria acceptance_criteria priority passes status notes dependsOn dependencies";
const DEPENDENCY_KEYS: [&str; 2] = ["dependsOn", "dependencies"];

pub fn read(source: &Source<'_>) -> Result<Vec<Result<Item>>> {
    let document = Document::new(source.shown(), source.text()?);
    let root = document.root()?;
    let Some(stories_key) = root.spelling(&["userStories", "stories"]) else {
        let fault = root.fault("this is not a Ralph prd.json");
        return Err(fault.hint("it needs `userStories`, each with an `id` and a `title`"));
    };
    let mut stories = root.records(stories_key)?;
    stories.sort_by_cached_key(|story| story.as_ref().map_or(i64::MAX, rank));
    let has_dependencies = stories.iter().flatten().any(|story| story.spelling(&DEPENDENCY_KEYS).is_some());
    let feature = feature_of(&root)?.unwrap_or_else(|| document.shown.clone());
    let description = text::shorten(&root.text("description")?, MAX_SHARED_CHARS);
    let origin = format!("From {}. {description}", document.shown);
    let mut items: Vec<Result<Item>> = stories.into_iter().map(|story| item_of(&story?, &feature, &origin)).collect();
    if !has_dependencies {
        chain(&mut items);
    }
    Ok(items)
}

/// The feature's name. Each new feature takes the file over, and numbers its stories from 1 again.
fn feature_of(root: &Record<'_>) -> Result<Option<String>> {
    for key in ["branchName", "project", "name"] {
        let name = root.name(key)?;
        if !name.is_empty() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// The story's place in the order of building. One whose priority is no number comes last.
fn rank(story: &Record<'_>) -> i64 {
    story.text("priority").ok().and_then(|priority| priority.parse().ok()).unwrap_or(i64::MAX)
}

/// Makes each open story wait for the open one before it.
fn chain(items: &mut [Result<Item>]) {
    let mut last_open = None;
    for item in items.iter_mut().flatten().filter(|item| item.skip.is_none()) {
        if let Some(previous) = last_open.replace(item.key.clone()) {
            item.after.push(previous);
            item.unmapped.push("Ralph builds stories in order, so this one waits for the one before".into());
        }
    }
}

fn key_of(feature: &str, id: &str) -> String {
    format!("ralph:{feature}/{}", id.to_lowercase())
}

/// Makes an item whose context opens with `origin`.
fn item_of(story: &Record<'_>, feature: &str, origin: &str) -> Result<Item> {
    let id = story.id()?;
    let key = key_of(feature, &id);
    let status = story.text("status")?;
    let skip = if story.flag("passes")? { Some(Skip::Done) } else { Skip::of_status(&status) };
    if let Some(skip) = skip {
        return Ok(Item::skipped(key, skip));
    }
    let mut paragraphs = vec![origin.to_owned()];
    paragraphs.extend(story.texts("description")?);
    paragraphs.extend(story.texts("notes")?);
    let mut after = Vec::new();
    for spelling in DEPENDENCY_KEYS {
        after.extend(story.texts(spelling)?.iter().map(|other| key_of(feature, other)));
    }
    let mut unmapped = story.unmapped(KNOWN_KEYS);
    unmapped.extend(remark_on_status(&status));
    let draft = Draft {
        id: Some(id),
        title: story.text("title")?,
        criteria: criteria::in_fields(story, &["acceptanceCriteria", "acceptance_criteria"])?,
        priority: Some(story.text("priority")?),
        context: paragraphs.join("\n\n"),
        ..Draft::default()
    };
    Ok(Item { key, place: story.place(), after, skip: None, draft, unmapped })
}
