//! Reads Task Master's `tasks.json` as a spec for each task. Its subtasks are that spec's steps.

use super::criteria;
use super::item::{Item, Skip, remark_on_status};
use super::json::{Document, Record};
use super::source::Source;
use crate::base::error::Result;
use crate::factory::Draft;

/// The tag that Task Master gives the tasks of an old file, which has none.
const DEFAULT_TAG: &str = "master";
const CRITERIA_KEYS: [&str; 2] = ["acceptanceCriteria", "testStrategy"];
const PROSE_KEYS: [&str; 4] = ["description", "details", "acceptanceCriteria", "testStrategy"];
/// The keys that are read, and Task Master's own bookkeeping.
const KNOWN_KEYS: &str = "id title description details acceptanceCriteria testStrategy status priority dependencies \
    subtasks createdAt updatedAt previousStatus complexity recommendedSubtasks expansionPrompt";

/// Whether a JSON file looks like Task Master's, and not like Ralph's.
pub fn is_task_list(file: &Source<'_>) -> bool {
    let name = file.name().to_lowercase();
    if name == "prd.json" {
        return false;
    }
    let Ok(content) = file.tracker_text() else { return name == "tasks.json" };
    let has_stories = content.contains("\"userStories\"") || content.contains("\"stories\"");
    let is_in_own_folder = file.parent().parent().name() == ".taskmaster";
    is_in_own_folder || (!has_stories && (name == "tasks.json" || content.contains("\"tasks\"")))
}

pub fn read(source: &Source<'_>) -> Result<Vec<Result<Item>>> {
    let document = Document::new(source.shown(), source.tracker_text()?);
    let root = document.root()?;
    let mut lists = Vec::new();
    if root.has_list("tasks") {
        lists.push(items_of(&root, DEFAULT_TAG));
    }
    for (tag, object) in root.objects() {
        match object {
            Ok(list) if list.has("tasks") => lists.push(items_of(&list, tag)),
            Ok(_metadata) => {}
            Err(error) => lists.push(Err(error)),
        }
    }
    if lists.is_empty() {
        let fault = root.fault("this is not a Task Master tasks.json");
        return Err(fault.hint("it needs a list of `tasks`, at the top or under a tag such as `master`"));
    }
    Ok(lists.into_iter().flat_map(|list| list.unwrap_or_else(|error| vec![Err(error)])).collect())
}

fn items_of(list: &Record<'_>, tag: &str) -> Result<Vec<Result<Item>>> {
    list.require_name(tag)?;
    Ok(list.records("tasks")?.into_iter().map(|task| item_of(&task?, tag)).collect())
}

/// Each tag numbers its tasks from 1.
fn key_of(tag: &str, id: &str) -> String {
    format!("taskmaster:{tag}/{id}")
}

fn item_of(task: &Record<'_>, tag: &str) -> Result<Item> {
    let id = task.id()?;
    let key = key_of(tag, &id);
    let status = task.text("status")?;
    if let Some(skip) = Skip::of_status(&status) {
        return Ok(Item::skipped(key, skip));
    }
    let mut after = Vec::new();
    for other in task.texts("dependencies")? {
        after.push(key_of(tag, task_of_subtask(&other).unwrap_or(&other)));
    }
    let mut unmapped = task.unmapped(KNOWN_KEYS);
    unmapped.extend(remark_on_status(&status));
    let prefix = if tag == DEFAULT_TAG { "task" } else { tag };
    let draft = Draft {
        id: Some(format!("{prefix}-{id}")),
        title: task.text("title")?,
        criteria: criteria::in_fields(task, &CRITERIA_KEYS)?,
        priority: Some(task.text("priority")?),
        context: format!("From {}, task {id} of {tag}.{}", task.file(), prose_of(task)?),
        ..Draft::default()
    };
    let mut item = Item { key, place: task.place(), after, skip: None, draft, unmapped };
    add_subtasks(&mut item, task, tag)?;
    Ok(item)
}

/// Quotes each subtask. An open one adds its criteria, and the other tasks that it waits for.
fn add_subtasks(item: &mut Item, task: &Record<'_>, tag: &str) -> Result<()> {
    let subtasks = task.records("subtasks")?;
    let total = subtasks.len();
    let mut open = 0;
    for subtask in subtasks {
        let subtask = subtask?;
        let status = subtask.text("status")?;
        let heading = format!("\n\n## Subtask {}: {}", subtask.text("id")?, subtask.text("title")?);
        item.draft.context.push_str(&heading);
        if Skip::of_status(&status).is_some() {
            item.draft.context.push_str(&format!(" ({status})"));
            continue;
        }
        open += 1;
        item.draft.context.push_str(&prose_of(&subtask)?);
        item.draft.criteria.extend(criteria::in_fields(&subtask, &CRITERIA_KEYS)?);
        // A bare number names a subtask of the same task.
        for other in subtask.texts("dependencies")? {
            item.after.extend(task_of_subtask(&other).map(|id| key_of(tag, id)));
        }
    }
    if total > 0 {
        item.unmapped.push(format!("subtasks are steps, quoted under Context: {open} of {total} open"));
    }
    Ok(())
}

/// The `3` of `3.2`.
fn task_of_subtask(id: &str) -> Option<&str> {
    let (task, subtask) = id.split_once('.')?;
    subtask.starts_with(|letter: char| letter.is_ascii_digit()).then_some(task)
}

/// All that a task says, each paragraph after a blank line.
fn prose_of(task: &Record<'_>) -> Result<String> {
    let mut prose = String::new();
    for key in PROSE_KEYS {
        for paragraph in task.texts(key)? {
            prose.push_str("\n\n");
            prose.push_str(&paragraph);
        }
    }
    Ok(prose)
}
