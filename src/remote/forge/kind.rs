//! The kinds of forge.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Github,
    Gitlab,
    #[serde(alias = "forgejo")]
    Gitea,
}

impl Kind {
    /// Whether this is an `owner/name`, or on GitLab a name below any number of groups.
    pub fn names_a_repository(self, name: &str) -> bool {
        let is_word = |part: &str| {
            !["", ".", ".."].contains(&part) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts = name.split('/').count();
        name.split('/').all(is_word) && (parts == 2 || (parts > 2 && self == Self::Gitlab))
    }
}
