//! What is remembered of the set-up that last ran in a checkout.

use serde::{Deserialize, Serialize};

use crate::base::ids::CommitId;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetUpNote {
    /// Empty if the project has none.
    pub command: String,
    pub commit: CommitId,
    /// Gitignore patterns for what it made.
    pub made: Vec<String>,
    /// What it makes may depend on more than the manifests.
    #[serde(default)]
    pub reads_sources: bool,
    /// Some of what it made may be gone, though nothing that it reads has changed.
    #[serde(default)]
    pub is_incomplete: bool,
}
