//! The `commit` settings: what the project asks of a commit.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What commitlint's `config-conventional` allows.
const CONVENTIONAL_LINE_LENGTH: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CommitRules {
    pub convention: Convention,
    /// The longest line of a message. By default 100 for Conventional Commits, and otherwise no limit.
    pub line_length: Option<NonZeroU16>,
    /// A shell line that checks the staged change, as a pre-commit hook does.
    pub hook: Option<String>,
    /// A shell line that checks the message in the file `$1`, as a commit-msg hook does.
    pub message_check: Option<String>,
}

/// How the first line of a message is made from a spec's title.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Convention {
    /// The title as it is.
    #[default]
    Plain,
    /// Conventional Commits, as in `feat: add a login page`.
    Conventional,
}

impl CommitRules {
    /// `None` if a line may have any length.
    pub fn longest_line(&self) -> Option<usize> {
        let by_convention = (self.convention == Convention::Conventional).then_some(CONVENTIONAL_LINE_LENGTH);
        self.line_length.map(|length| usize::from(length.get())).or(by_convention)
    }

    /// `None` if the setting is absent or blank.
    pub fn hook(&self) -> Option<&str> {
        self.hook.as_deref().filter(|line| !line.trim().is_empty())
    }

    /// `None` if the setting is absent or blank.
    pub fn message_check(&self) -> Option<&str> {
        self.message_check.as_deref().filter(|line| !line.trim().is_empty())
    }
}
