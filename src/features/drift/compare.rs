//! Compares the files on which each spec was accepted with the checkout.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::present::Present;
use super::promise;
use super::promise::Promise;
use super::report::{Drift, Drifted, DriftedFile, FileChange};
use crate::base::error::Result;
use crate::base::ids::{BlobId, CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::host::git::Repository;
use crate::store::queue::Queue;
use crate::store::record::AcceptedChange;

/// What a pull request touches.
struct Limit {
    paths: HashSet<RepoPath>,
    commits: HashSet<CommitId>,
}

impl Limit {
    fn since(base: &str, repository: &Repository, tree: &TreeId) -> Result<Self> {
        let (fork, commits) = repository.fork_from(base)?;
        let paths = repository.changes(&fork, tree, &[])?.into_iter().map(|change| change.path).collect();
        Ok(Self { paths, commits: commits.into_iter().collect() })
    }
}

/// Finds the archived specs whose files have changed. With `undrifted_too`, every standing promise is listed.
pub fn drift<'q>(queue: &'q Queue, base: Option<&str>, undrifted_too: bool) -> Result<Drift<'q>> {
    let repository = queue.project.repository()?;
    let present = Present::of(&queue.project, &repository)?;
    let limit = match base {
        Some(base) => Some(Limit::since(base, &repository, &present.tree)?),
        None => None,
    };
    let blobs = repository.blobs_in(&present.tree)?;
    let (promises, findings) = promise::all(queue);
    let mut drift = Drift { ok: true, findings, ..Drift::default() };
    for promise in &promises {
        if !promise.superseded_by.is_empty() {
            drift.superseded += 1;
            continue;
        }
        drift.standing += 1;
        if promise.changes.is_none() {
            drift.unrecorded += 1;
        }
        let drifted = compare(promise, &present, &blobs, limit.as_ref());
        if undrifted_too || !drifted.files.is_empty() {
            drift.specs.push(drifted);
        }
    }
    Ok(drift)
}

fn compare<'q>(
    promise: &Promise<'q>,
    present: &Present,
    blobs: &HashMap<RepoPath, BlobId>,
    limit: Option<&Limit>,
) -> Drifted<'q> {
    let lineage = &present.lineage;
    let recorded_at = present.recorded_at(promise);
    let changes = promise.changes.as_deref().unwrap_or_default();
    let written = changes.iter().filter(|change| change.blob.is_some());
    let written_names: HashSet<&RepoPath> =
        written.map(|change| lineage.present_name(&change.path, recorded_at)).collect();

    let mut files = Vec::new();
    let mut steps = BTreeSet::new();
    for AcceptedChange { path, blob: accepted, .. } in changes {
        let mut name = lineage.present_name(path, recorded_at);
        if accepted.is_none() && written_names.contains(name) {
            // The old half of the spec's own rename: only the name itself must stay free.
            name = path;
        }
        if limit.is_some_and(|limit| !limit.paths.contains(name)) {
            continue;
        }
        let blob = blobs.get(name);
        let Some(change) = change_between(accepted.as_ref(), blob, name != path) else { continue };
        steps.extend(lineage.since(path, accepted.as_ref(), recorded_at).iter().map(|version| version.step));
        files.push(DriftedFile { path: name.to_owned(), accepted_as: path.clone(), change, blob: blob.cloned() });
    }

    let commits = steps.iter().filter_map(|&step| lineage.commits.get(step));
    let entry = promise.entry;
    Drifted {
        entry,
        id: &entry.spec.id,
        title: &entry.spec.title,
        path: &entry.path,
        commits: commits
            .filter(|commit| limit.is_none_or(|limit| limit.commits.contains(&commit.id)))
            .cloned()
            .collect(),
        uncommitted: !files.is_empty() && (steps.is_empty() || steps.contains(&lineage.commits.len())),
        files,
        promise: None,
        receipts: Vec::new(),
    }
}

fn change_between(accepted: Option<&BlobId>, present: Option<&BlobId>, is_renamed: bool) -> Option<FileChange> {
    match (accepted, present) {
        (None, None) => None,
        (None, Some(_)) => Some(FileChange::Restored),
        (Some(_), None) => Some(FileChange::Deleted),
        (Some(accepted), Some(present)) if accepted != present => Some(FileChange::Modified),
        (Some(_), Some(_)) => is_renamed.then_some(FileChange::Renamed),
    }
}
