//! A change as a prompt shows it: masked, cut to a size, and without specs or records.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::{Revision, TreeId};
use crate::base::paths::RepoPath;
use crate::config::project::Project;
use crate::host::git::Repository;
use crate::host::mask;

const MAX_PATCH_BYTES: u64 = 200 * 1024;

#[derive(Debug, Serialize)]
pub struct Diff {
    pub from: Revision,
    pub to: Revision,
    pub files: Vec<RepoPath>,
    pub patch: String,
    pub truncated: bool,
}

impl Diff {
    /// Its later side, for a diff that ends at a tree.
    pub fn tree(&self) -> TreeId {
        TreeId::new(self.to.as_str())
    }

    pub fn between(project: &Project, repository: &Repository, from: Revision, to: Revision) -> Result<Self> {
        let left_out = project.bookkeeping(repository);
        let files = repository.changes(&from, &to, &left_out)?.into_iter().map(|change| change.path).collect();
        let patch = repository.patch(&from, &to, &left_out, MAX_PATCH_BYTES)?;
        let truncated = patch.len() as u64 == MAX_PATCH_BYTES;
        // A prompt is a tracked file, and a change may hold secrets that nobody has named.
        let patch = mask::code(&mask::shaped(&String::from_utf8_lossy(&patch))).into_owned();
        Ok(Self { from, to, files, patch, truncated })
    }
}
