//! At the start of a chat: says what is in the queue.

use std::path::Path;

use serde_json::json;

use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::host::fs;
use crate::store::queue::State;

/// From file names alone, and only the first few, so that it costs the same for any queue.
pub fn greet(cwd: &Path) -> Result<Option<String>> {
    const COUNTED: usize = 100;
    let Ok(project) = Project::find(cwd) else { return Ok(None) };
    let [inbox, active, review] = State::OPEN.map(|state| {
        let stem = |name: String| Some(text::shorten(&text::one_line(name.strip_suffix(".md")?), 60));
        let mut names: Vec<String> =
            fs::unsorted_names_in(&project.path(&state.folder())).filter_map(stem).take(COUNTED + 1).collect();
        let count = if names.len() > COUNTED { format!("over {COUNTED}") } else { names.len().to_string() };
        names.sort();
        json!({"count": count, "names": &names[..names.len().min(5)]})
    });
    let template = "prompts/hook-start.md";
    Ok(Some(prompt::render(
        template,
        ADAPTERS.text(template),
        &json!({"inbox": inbox, "active": active, "review": review}),
    )?))
}
