//! Compares the files on which each spec was accepted with the checkout.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::present::Present;
use super::promise;
use super::promise::Promise;
use super::report::{Drift, Drifted, DriftedFile, FileChange};
use crate::base::error::Result;
use crate::base::ids::BlobId;
use crate::base::paths::RepoPath;
use crate::store::queue::Queue;
use crate::store::record::AcceptedChange;

/// How many commits are listed for one spec. Specs that share a file would otherwise each list all the later ones.
const MOST_COMMITS: usize = 10;

/// What `drift` is asked for.
#[derive(Default)]
pub struct Question<'a> {
    /// Only what has changed since HEAD left this revision.
    pub base: Option<&'a str>,
    /// List every standing promise, drifted or not.
    pub undrifted_too: bool,
    pub all_commits: bool,
}

/// Finds the archived specs whose files have changed.
pub fn drift<'q>(queue: &'q Queue, question: &Question<'_>) -> Result<Drift<'q>> {
    let repository = queue.project.repository()?;
    let (promises, findings) = promise::all(queue);
    let mut present = Present::of(&queue.project, &repository, &promises)?;
    let mut only_paths = None;
    if let Some(base) = question.base {
        let (fork, commits) = repository.fork_from(base)?;
        let changes = repository.changes(&fork, &present.tree, &[])?;
        only_paths = Some(changes.into_iter().map(|change| change.path).collect());
        present.lineage.blame_only(&commits.into_iter().collect());
    }
    let blobs = repository.blobs_in(&present.tree)?;
    let most_commits = if question.all_commits { usize::MAX } else { MOST_COMMITS };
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
        let drifted = compare(promise, &present, &blobs, only_paths.as_ref(), most_commits);
        if question.undrifted_too || !drifted.files.is_empty() {
            drift.specs.push(drifted);
        }
    }
    Ok(drift)
}

fn compare<'q>(
    promise: &Promise<'q>,
    present: &Present,
    blobs: &HashMap<RepoPath, BlobId>,
    only_paths: Option<&HashSet<RepoPath>>,
    most_commits: usize,
) -> Drifted<'q> {
    let lineage = &present.lineage;
    let recorded_at = present.recorded_at(promise);
    let changes = promise.changes.as_deref().unwrap_or_default();
    let written = changes.iter().filter(|change| change.blob.is_some());
    let written_names: HashSet<&RepoPath> =
        written.map(|change| lineage.present_name(&change.path, recorded_at)).collect();

    let mut files = Vec::new();
    let mut blamed = Vec::new();
    let mut last_step = None;
    for AcceptedChange { path, blob: accepted, .. } in changes {
        let mut name = lineage.present_name(path, recorded_at);
        if accepted.is_none() && written_names.contains(name) {
            // The old half of the spec's own rename: only the name itself must stay free.
            name = path;
        }
        if only_paths.is_some_and(|paths| !paths.contains(name)) {
            continue;
        }
        let blob = blobs.get(name);
        let Some(change) = change_between(accepted.as_ref(), blob, name != path) else { continue };
        let since = lineage.since(path, accepted.as_ref(), recorded_at);
        last_step = last_step.max(since.versions.last().map(|version| version.step));
        blamed.push(since.blamed);
        files.push(DriftedFile {
            path: name.to_owned(),
            accepted_as: path.clone(),
            change,
            commit_count: since.blamed.len(),
            blob: blob.cloned(),
        });
    }

    let steps = choose_steps(&blamed, most_commits);
    let entry = promise.entry;
    Drifted {
        entry,
        id: &entry.spec.id,
        title: &entry.spec.title,
        path: &entry.path,
        commits: steps.iter().map(|&step| lineage.commits[step].clone()).collect(),
        commits_truncated: blamed.iter().copied().flatten().any(|step| !steps.contains(step)),
        uncommitted: !files.is_empty() && last_step.is_none_or(|step| step == lineage.commits.len()),
        files,
        promise: None,
        receipts: Vec::new(),
    }
}

/// At most `most` of the steps that changed each file: up to half where a file began to drift, and then the latest.
///
/// So a lockfile that every commit touches does not crowd out the one commit that changed the spec's own code.
fn choose_steps(of_each_file: &[&[usize]], most: usize) -> BTreeSet<usize> {
    let firsts: BTreeSet<usize> = of_each_file.iter().filter_map(|steps| steps.first().copied()).collect();
    let latest: BTreeSet<usize> =
        of_each_file.iter().flat_map(|steps| steps.iter().rev().take(most)).copied().collect();
    let mut chosen: BTreeSet<usize> = firsts.into_iter().take(most / 2).collect();
    for step in latest.into_iter().rev() {
        if chosen.len() == most {
            break;
        }
        chosen.insert(step);
    }
    chosen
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
