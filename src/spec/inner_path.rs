//! A path that cannot leave the project: the only kind that a repository may name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct InnerPath(String);

impl InnerPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for InnerPath {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let parts: Vec<&str> = typed.split('/').filter(|part| !["", "."].contains(part)).collect();
        let leaves_project =
            typed.starts_with(['/', '~', ':']) || parts.iter().any(|part| ["..", ".git"].contains(part));
        if leaves_project || parts.is_empty() || typed.contains(char::is_control) {
            return Err(format!("`{typed}` is not a path inside the project"));
        }
        Ok(Self(parts.join("/")))
    }
}
