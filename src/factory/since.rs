//! The specs that were archived since a git revision: what a pull request claims to finish.

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::text;
use crate::config::project::{Project, REVIEWS};
use crate::host::fs;
use crate::host::git::{Repository, no_such_revision};
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, Trace};

pub fn archived_since<'q>(queue: &'q Queue, revision: &str) -> Result<Vec<&'q Entry>> {
    let repository = queue.project.repository()?;
    let tree = repository.tree_named(revision).ok_or_else(|| no_such_revision(revision))?;
    let prefix = repository.prefix_of(&queue.project.root);
    let before = repository.files_in(&tree, &prefix.join(&State::Archive.folder()))?;
    let before: HashSet<&str> = before.iter().filter_map(|path| path.as_str().strip_prefix(prefix.as_str())).collect();
    // A file that only moved within the archive, as into a year's folder, is not new.
    let now: HashSet<&str> = queue.archived().iter().map(|entry| entry.path.as_str()).collect();
    let moved: HashSet<&str> = before.difference(&now).map(|path| text::file_name(path)).collect();
    // One that was reopened may be back in its old place, on another acceptance.
    let records = fs::names_in(&queue.project.path(REVIEWS));
    let reopened: HashSet<&str> = records.iter().filter_map(|name| Some(name.rsplit_once(".reopened.")?.0)).collect();

    let mut archived = Vec::new();
    for entry in queue.archived() {
        let was_there = before.contains(entry.path.as_str()) || moved.contains(entry.file_name());
        if was_there && !reopened.contains(entry.spec.id.as_str()) {
            continue;
        }
        let earlier = same_acceptance_in(&tree, &repository, &queue.project, &entry.spec.id)?;
        if !earlier.and_then(|record| record.path_in_archive()).is_some_and(|path| before.contains(path.as_str())) {
            archived.push(entry);
        }
    }
    Ok(archived)
}

/// The spec's present acceptance as a tree has it, under any id that the spec has had.
fn same_acceptance_in(
    tree: &TreeId,
    repository: &Repository,
    project: &Project,
    id: &SpecId,
) -> Result<Option<Acceptance>> {
    // What cannot be read makes the spec count as new, and is then reported.
    let (Ok(Some(now)), Ok(trace)) = (Acceptance::read(project, id), Trace::read(project, id)) else { return Ok(None) };
    for id in trace.former_ids().chain([id.clone()]) {
        let stored = repository.bytes_at(tree, &repository.prefix_of(&project.root).join(&Acceptance::path(&id)))?;
        if let Some(Ok(then)) = stored.map(|json| serde_json::from_slice::<Acceptance>(&json))
            && (&then.archived_at, &then.intent, &then.changes) == (&now.archived_at, &now.intent, &now.changes)
        {
            return Ok(Some(then));
        }
    }
    Ok(None)
}
