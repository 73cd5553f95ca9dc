//! A project's folder, as a language looks at it to recognise the project.

use std::path::Path;

use crate::host::fs;

pub struct ProjectFolder<'a>(pub &'a Path);

impl ProjectFolder<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    /// Looks here and up to the top of the repository, since a workspace keeps one lockfile, at its top.
    pub fn has_lockfile(&self, name: &str) -> bool {
        let depth = self.0.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        self.0.ancestors().take(depth + 1).any(|folder| folder.join(name).exists())
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        fs::names_in(&self.0.join(folder))
    }

    /// Reads a file. One that cannot be read says as little of the project as one that is missing.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(fs::read_text(&self.0.join(name), 8 * fs::MIB).ok()??.content)
    }
}
