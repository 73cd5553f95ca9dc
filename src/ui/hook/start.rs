//! At the start of a chat: says what is in the queue.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::answer::Answer;
use super::event::EventName;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::host::fs;
use crate::proof::SigningKey;
use crate::store::queue::State;

const MAX_COUNTED: usize = 100;
const MAX_NAMED: usize = 5;

/// The specs in one state.
#[derive(Serialize)]
struct Listing {
    count: String,
    names: Vec<String>,
}

/// Describes the queue from file names alone, and only the first few, so that it costs the same for any queue.
pub fn greet(cwd: &Path) -> Result<Option<Answer>> {
    let Ok(project) = Project::find(cwd) else { return Ok(None) };
    // The agent's own commands may not be able to store a key, and then none would trust another's receipts.
    SigningKey::load_or_create()?;
    let [inbox, active, review] = State::OPEN.map(|state| list(&project, state));
    let values = json!({"inbox": inbox, "active": active, "review": review});
    let template = "prompts/hook-start.md";
    let words = prompt::render(template, ADAPTERS.text(template), &values)?;
    Ok(Some(Answer::tell_model(EventName::SessionStart, words)))
}

fn list(project: &Project, state: State) -> Listing {
    let stem = |name: String| Some(text::shorten(&text::one_line(name.strip_suffix(".md")?), 60));
    let folder = project.path(&state.folder());
    let mut names: Vec<String> = fs::unsorted_names_in(&folder).filter_map(stem).take(MAX_COUNTED + 1).collect();
    let count = if names.len() > MAX_COUNTED { format!("over {MAX_COUNTED}") } else { names.len().to_string() };
    names.sort();
    names.truncate(MAX_NAMED);
    Listing { count, names }
}
