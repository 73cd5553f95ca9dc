//! A project's folder, as a language looks at it to recognise the project.

use std::path::{Path, PathBuf};

use crate::base::paths::RepoPath;
use crate::host::fs;
use crate::host::git::Repository;

pub struct ProjectFolder<'a>(pub &'a Path);

impl ProjectFolder<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    pub fn has_lockfile(&self, name: &str) -> bool {
        self.lockfile(name).is_some()
    }

    /// The lockfile, if git ignores it. No change can then bring it up to date, so set-up must be free to.
    pub fn ignored_lockfile(&self, name: &str) -> Option<RepoPath> {
        let lockfile = self.lockfile(name)?;
        let repository = Repository::discover(self.0).ok()?;
        let path = repository.prefix_of(lockfile.parent()?).join(name);
        repository.ignored_among(&[path]).ok()?.into_iter().next()
    }

    /// Looks here and up to the top of the repository, since a workspace keeps one lockfile, at its top.
    pub fn lockfile(&self, name: &str) -> Option<PathBuf> {
        let depth = self.0.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        self.0.ancestors().take(depth + 1).map(|folder| folder.join(name)).find(|file| file.exists())
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        fs::names_in(&self.0.join(folder))
    }

    /// Whether the settings of its CI or its hooks hold these words.
    pub fn automation_names(&self, words: &str) -> bool {
        let in_folder = |folder: &str| -> Vec<String> {
            self.names_in(folder).iter().map(|name| format!("{folder}/{name}")).collect()
        };
        let files = [".gitlab-ci.yml", ".pre-commit-config.yaml", "lefthook.yml"].map(str::to_owned);
        let mut all = files.into_iter().chain([".github/workflows", ".circleci"].into_iter().flat_map(in_folder));
        all.any(|name| self.text(&name).is_some_and(|text| text.contains(words)))
    }

    /// Reads a file. One that cannot be read says as little of the project as one that is missing.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(fs::read_text(&self.0.join(name), 8 * fs::MIB).ok()??.content)
    }
}
