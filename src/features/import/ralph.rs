//! A Ralph `prd.json`: a spec for each story.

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
    let Document { project, branch_name, description, mut user_stories } = serde_json::from_str(&source.text()?)
        .map_err(|cause| {
            Finding::error(Code::BadSource, cause.line().max(1), format!("this is not a Ralph prd.json: {cause}"))
                .at(&shown)
                .hint("it needs `userStories`, each with an `id` and a `title`")
        })?;
    user_stories
        .sort_by_key(|story| story.priority.as_ref().and_then(|rank| as_text(rank).parse().ok()).unwrap_or(i64::MAX));
    let is_explicit = user_stories.iter().any(|story| story.depends_on.is_some());
    // Each new feature takes the file over, and numbers its stories from 1 again.
    let feature = [&branch_name, &project, &shown].into_iter().find(|name| !name.is_empty()).unwrap_or(&shown);
    let key = |id: &Value| format!("ralph:{feature}/{}", as_text(id).to_lowercase());
    let mut previous = None;
    let item = |story: Story| {
        let mut unmapped: Vec<String> =
            story.others.keys().map(|key| format!("`{key}` has no place in a spec")).collect();
        let mut after: Vec<String> = story.depends_on.iter().flatten().map(key).collect();
        if !is_explicit
            && !story.passes
            && let Some(previous) = previous.replace(key(&story.id))
        {
            after.push(previous);
            unmapped.push("Ralph builds stories in order, so this one waits for the one before".into());
        }
        let said = [Some(format!("From {shown}. {description}")), story.description, story.notes];
        let draft = Draft {
            id: Some(as_text(&story.id)),
            title: story.title,
            criteria: story.acceptance_criteria,
            priority: story.priority.as_ref().map(as_text),
            context: said.into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
            ..Draft::default()
        };
        Item { key: key(&story.id), after, is_done: story.passes, draft, unmapped }
    };
    Ok(user_stories.into_iter().map(item).collect())
}
