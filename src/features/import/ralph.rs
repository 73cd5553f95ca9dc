//! Reads a Ralph `prd.json` as a spec for each story.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::item::Item;
use super::source::Source;
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::factory::Draft;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    #[serde(default, alias = "name")]
    project: String,
    #[serde(default)]
    branch_name: String,
    #[serde(default)]
    description: String,
    #[serde(alias = "stories")]
    user_stories: Vec<Story>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Story {
    id: Value,
    title: String,
    description: Option<String>,
    #[serde(default)]
    acceptance_criteria: Vec<String>,
    priority: Option<Value>,
    #[serde(default)]
    passes: bool,
    notes: Option<String>,
    #[serde(alias = "dependencies")]
    depends_on: Option<Vec<Value>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn read(source: &Source<'_>) -> Result<Vec<Item>> {
    let shown = source.shown();
    let Document { project, branch_name, description, mut user_stories } = parse(&source.text()?, &shown)?;
    user_stories.sort_by_key(Story::rank);
    let has_dependencies = user_stories.iter().any(|story| story.depends_on.is_some());
    // Each new feature takes the file over, and numbers its stories from 1 again.
    let feature = [&branch_name, &project].into_iter().find(|name| !name.is_empty()).unwrap_or(&shown);
    let origin = format!("From {shown}. {description}");
    let mut items = Vec::new();
    let mut last_open = None;
    for story in user_stories {
        let mut item = story.into_item(feature, &origin);
        if !has_dependencies
            && !item.is_done
            && let Some(previous) = last_open.replace(item.key.clone())
        {
            item.after.push(previous);
            item.unmapped.push("Ralph builds stories in order, so this one waits for the one before".into());
        }
        items.push(item);
    }
    Ok(items)
}

fn parse(content: &str, shown: &str) -> Result<Document, Finding> {
    serde_json::from_str(content).map_err(|cause| {
        Finding::error(Code::BadSource, cause.line().max(1), format!("this is not a Ralph prd.json: {cause}"))
            .at(shown)
            .hint("it needs `userStories`, each with an `id` and a `title`")
    })
}

fn key_of(feature: &str, id: &Value) -> String {
    format!("ralph:{feature}/{}", as_text(id).to_lowercase())
}

impl Story {
    /// The story's place in the order of building. One whose priority is no number comes last.
    fn rank(&self) -> i64 {
        self.priority.as_ref().and_then(|priority| as_text(priority).parse().ok()).unwrap_or(i64::MAX)
    }

    /// Makes an item whose context opens with `origin`.
    fn into_item(self, feature: &str, origin: &str) -> Item {
        let mut paragraphs = vec![origin.to_owned()];
        paragraphs.extend(self.description);
        paragraphs.extend(self.notes);
        Item {
            key: key_of(feature, &self.id),
            after: self.depends_on.unwrap_or_default().iter().map(|id| key_of(feature, id)).collect(),
            is_done: self.passes,
            unmapped: self.others.keys().map(|key| format!("`{key}` has no place in a spec")).collect(),
            draft: Draft {
                id: Some(as_text(&self.id)),
                title: self.title,
                criteria: self.acceptance_criteria,
                priority: self.priority.as_ref().map(as_text),
                context: paragraphs.join("\n\n"),
                ..Draft::default()
            },
        }
    }
}
