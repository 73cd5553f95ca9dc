//! Finds the folder that a hook acts from. A chat may stand in a submodule or another nested repository, and its
//! factory is then above that.

use std::path::{Path, PathBuf};

use super::event::Event;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::store::conversation::Conversation;

/// The folder whose repository remembers the conversation, else the nearest project's, else the chat's own.
pub fn of(event: &Event, cwd: &Path) -> PathBuf {
    let nearest = project_above(cwd).map(|project| project.root).ok();
    let is_remembered = |folder: &&Path| {
        event.conversation(folder).is_some_and(|conversation| conversation.is_halted || !conversation.taken.is_empty())
    };
    let remembering = nearest.as_deref().into_iter().chain(repositories_above(cwd)).find(is_remembered);
    remembering.or(nearest.as_deref()).unwrap_or(cwd).to_owned()
}

/// The conversation as each repository around the chat remembers it, from the inside out.
pub fn conversations(event: &Event, cwd: &Path) -> Vec<Conversation> {
    repositories_above(cwd).filter_map(|folder| event.conversation(folder)).collect()
}

/// The nearest project, in whichever repository.
pub fn project_above(folder: &Path) -> Result<Project> {
    let outer = || repositories_above(folder).find_map(|top| Project::find(top.parent()?).ok());
    Project::find(folder).or_else(|missing| outer().ok_or(missing))
}

fn repositories_above(folder: &Path) -> impl Iterator<Item = &Path> {
    folder.ancestors().filter(|folder| folder.join(".git").exists())
}
