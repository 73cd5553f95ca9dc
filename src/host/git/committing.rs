//! What a repository holds for a person's own `git commit`: its hooks, its past messages, and the next message.

use std::path::PathBuf;

use super::Repository;
use crate::base::error::Result;
use crate::host::fs;

/// `git commit` offers what this file holds, and it and `git reset` remove it.
const PREPARED_MESSAGE: &str = "SQUASH_MSG";

impl Repository {
    /// `core.hooksPath`, if it is set.
    pub fn hooks_path(&self) -> Option<PathBuf> {
        self.git(["config", "--type=path", "core.hooksPath"]).answer(1).ok()?.map(PathBuf::from)
    }

    /// The text of a script in `.git/hooks`.
    pub fn installed_hook(&self, name: &str) -> Option<String> {
        String::from_utf8(self.read_git_file(&format!("hooks/{name}"))?).ok()
    }

    /// The first lines of the latest messages, but for those of merges.
    pub fn latest_subjects(&self, most: usize) -> Result<Vec<String>> {
        let count = format!("--max-count={most}");
        self.git(["log", "-z", "--no-merges", "--no-show-signature", "--format=%s", &count]).fields()
    }

    /// Takes back the prepared message, if this is the only spec that it names.
    pub fn forget_message_on(&self, spec: &str) -> Result<()> {
        let path = self.git_dir.join(PREPARED_MESSAGE);
        let Some(waiting) = fs::read_text(&path, fs::MIB)? else { return Ok(()) };
        let named: Vec<&str> = waiting.content.lines().filter_map(|line| line.strip_prefix("Spec: ")).collect();
        if named == [spec] { fs::remove(&path) } else { Ok(()) }
    }

    /// Has the next `git commit` offer a message, after any that is waiting for the same commit.
    pub fn prepare_message(&self, message: &str) -> Result<()> {
        let path = self.git_dir.join(PREPARED_MESSAGE);
        match fs::read_text(&path, fs::MIB)?.map(|text| text.content) {
            Some(waiting) if waiting.contains(message) => Ok(()),
            Some(waiting) => fs::write(&path, format!("{waiting}\n{message}")),
            None => fs::write(&path, message),
        }
    }
}
