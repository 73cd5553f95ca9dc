//! The specs that were archived since a git revision: what a pull request claims to finish.

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::text;
use crate::host::git::no_such_revision;
use crate::store::queue::{Entry, Queue, State};

pub fn archived_since<'q>(queue: &'q Queue, revision: &str) -> Result<Vec<&'q Entry>> {
    let repository = queue.project.repository()?;
    let tree = repository.tree_named(revision).ok_or_else(|| no_such_revision(revision))?;
    let prefix = repository.prefix_of(&queue.project.root);
    let before = repository.files_in(&tree, &prefix.join(&State::Archive.folder()))?;
    let before: HashSet<&str> = before.iter().filter_map(|path| path.as_str().strip_prefix(prefix.as_str())).collect();
    // A file that only moved within the archive, as into a year's folder, is not new.
    let now: HashSet<&str> = queue.archived().iter().map(|entry| entry.path.as_str()).collect();
    let moved: HashSet<&str> = before.difference(&now).map(|path| text::file_name(path)).collect();
    let is_new = |entry: &&Entry| !before.contains(entry.path.as_str()) && !moved.contains(entry.file_name());
    Ok(queue.archived().iter().filter(is_new).collect())
}
