//! The files that pin a tool's version for the user's checkout, and that no commit has.
//!
//! A version manager looks for them in each folder above its own, so their copies go just above a checkout's files.

use std::path::Path;

use super::{home, logins};
use crate::host::git::Repository;
use crate::proof::language;

/// Those of the managers that serve every language.
const PINS: [&str; 5] = [".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml"];

pub struct Pin {
    pub name: &'static str,
    pub text: String,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    language::each(|language| language.sandbox().pins).chain(PINS)
}

/// For each name, the nearest such file at or above the project.
pub fn uncommitted(repository: &Repository, project: &Path) -> Vec<Pin> {
    let is_committed = |folder: &Path, name: &str| {
        let is_in = |head| repository.has_path(&head, &repository.prefix_of(folder).join(name));
        folder.starts_with(&repository.root) && repository.head().is_some_and(is_in)
    };
    let nearest = |name: &'static str| {
        let folder = project.ancestors().find(|folder| folder.join(name).is_file() && !is_committed(folder, name))?;
        Some(Pin { name, text: logins::without(&home::read(&folder.join(name))?, &[])? })
    };
    names().filter_map(nearest).collect()
}
