//! Builds the trees between which a recorded change is taken back. A record has each file's content, and no mode.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::base::ids::{BlobId, TreeId};
use crate::base::paths::RepoPath;
use crate::host::git::{Change, Repository};

impl Repository {
    /// A tree in which these files have this content. Each takes its mode from the first of `models` that has it.
    pub fn tree_with_blobs<'a>(
        &self,
        tree: &TreeId,
        files: impl IntoIterator<Item = (&'a RepoPath, &'a Option<BlobId>)>,
        models: &[&TreeId],
    ) -> Result<TreeId> {
        let empty = self.empty_tree()?;
        let mut entries: HashMap<RepoPath, Change> = HashMap::new();
        for model in models {
            for entry in self.changes(&empty, *model, &[])? {
                entries.entry(entry.path.clone()).or_insert(entry);
            }
        }

        let mut changes = Vec::new();
        for (path, blob) in files {
            let mut change = entries.remove(path).unwrap_or_else(|| Change::file(path.clone(), None));
            change.blob.clone_from(blob);
            changes.push(change);
        }
        // Removals first, since a file may take the place of a folder.
        changes.sort_by_key(|change| change.blob.is_some());
        self.tree_with(tree, &changes)
    }
}
