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
    /// It installs copies of sources, so that nothing which it made serves for others.
    #[serde(default)]
    pub copies_sources: bool,
    /// Some of what it made may be gone, though nothing that it reads has changed.
    #[serde(default)]
    pub is_incomplete: bool,
}

impl SetUpNote {
    /// For one that has made nothing.
    pub fn new(command: String, commit: CommitId) -> Self {
        Self { command, commit, made: Vec::new(), reads_sources: false, copies_sources: false, is_incomplete: false }
    }
}
