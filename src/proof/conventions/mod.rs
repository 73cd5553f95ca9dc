//! What a project asks of a commit besides green tests: its linters, its hooks and its form of message.

mod hooks;
mod linters;
mod messages;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use messages::is_conventional;
use schemars::JsonSchema;
use serde::Serialize;

use super::language::ProjectFolder;
use crate::base::text::Text;
use crate::config::commit_rules::{CommitRules, Convention};
use crate::host::git::Repository;

/// The settings that a project's own files call for.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Conventions {
    /// Its lint, format and type checks.
    pub lint: Vec<String>,
    pub commit: CommitRules,
}

impl Conventions {
    /// Only reads: nothing of the project's is run.
    pub fn detect(root: &Path) -> Self {
        let lint = linters::find(&ProjectFolder(root));
        let Ok(repository) = Repository::discover(root) else { return Self { lint, commit: CommitRules::default() } };
        let hooks = hooks::Hooks::of(&repository, root);
        let commitlint = messages::commitlint_settings(&ProjectFolder(&repository.root));
        let commit = CommitRules {
            convention: messages::convention(&repository, commitlint.as_deref()),
            line_length: commitlint.as_deref().and_then(messages::line_length),
            hook: hooks.pre_commit(),
            message_check: hooks.commit_msg(commitlint.is_some()),
        };
        Self { lint, commit }
    }

    /// Each setting that was found, as a line of TOML.
    pub fn settings(&self) -> Vec<String> {
        let CommitRules { convention, line_length, hook, message_check } = &self.commit;
        let found: [(&str, Option<toml::Value>); 5] = [
            ("lint", (!self.lint.is_empty()).then(|| self.lint.clone().into())),
            ("commit.convention", (*convention == Convention::Conventional).then(|| "conventional".into())),
            ("commit.line_length", line_length.map(|length| i64::from(length.get()).into())),
            ("commit.hook", hook.clone().map(Into::into)),
            ("commit.message_check", message_check.clone().map(Into::into)),
        ];
        found.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))).collect()
    }

    /// A settings file with `lint` and `commit`, each unless it has that already. `None` if there is nothing to add.
    pub fn added_to(&self, mut file: Text) -> Option<Text> {
        let present: toml::Table = toml::from_str(&file.with_lf()).ok()?;
        let is_absent = |line: &String| line.split(['.', ' ']).next().is_some_and(|key| !present.contains_key(key));
        let lines: Vec<String> = self.settings().into_iter().filter(is_absent).collect();
        if lines.is_empty() {
            return None;
        }
        // Only the top of a file is sure to be in no table.
        file.splice(0..0, &format!("{}\n\n", lines.join("\n")));
        Some(file)
    }
}
