//! An archived spec is a standing promise. Drift is what has happened to its files since it was accepted.

mod lineage;
mod promise;
mod recheck;
mod why;

use std::collections::{BTreeSet, HashMap, HashSet};

use lineage::Lineage;
use promise::Promise;
pub use recheck::{RecheckStatus, recheck};
use schemars::JsonSchema;
use serde::Serialize;
pub use why::{Why, why};

use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::ids::{BlobId, CommitId, TreeId};
use crate::base::paths::{RepoPath, RepoPrefix};
use crate::base::text;
use crate::config::project;
use crate::config::project::Project;
use crate::host::git::{Change, Commit, Repository};
use crate::proof::Receipt;
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Drift<'q> {
    /// No promise that was checked is broken.
    pub ok: bool,
    /// The latest accepted first.
    pub specs: Vec<Drifted<'q>>,
    pub standing: usize,
    pub superseded: usize,
    /// Archived with no list of files, as by an older tool.
    pub unrecorded: usize,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Drifted<'q> {
    #[serde(skip)]
    pub entry: &'q Entry,
    pub id: &'q SpecId,
    pub title: &'q str,
    pub path: &'q str,
    pub files: Vec<DriftedFile>,
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub uncommitted: bool,
    /// Once its checks have run again.
    pub promise: Option<RecheckStatus>,
    pub receipts: Vec<Receipt>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriftedFile {
    pub path: RepoPath,
    pub accepted_as: RepoPath,
    pub change: Fate,
    #[serde(skip)]
    blob: Option<BlobId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Modified,
    /// And otherwise as it was.
    Renamed,
    Deleted,
    /// The spec had deleted it.
    Restored,
}

impl Drifted<'_> {
    /// Changes whenever one of its files does.
    pub fn fingerprint(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|file| (&file.path, &file.blob)).collect();
        text::sha256(serde_json::to_vec(&files).unwrap_or_default())[..16].to_owned()
    }
}

/// The checkout as it is, and how it came to be.
struct Present {
    prefix: RepoPrefix,
    lineage: Lineage,
    tree: TreeId,
}

impl Present {
    fn of(project: &Project, repository: &Repository) -> Result<Self> {
        let (prefix, tree) = (repository.prefix_of(&project.root), project.snapshot(repository)?);
        let head =
            repository.head().map_or_else(|| repository.empty_tree(), |head| project.code_tree(repository, &head))?;
        let history = repository.history_from(&prefix.join(project::REVIEWS))?;
        Ok(Self { lineage: Lineage::of(history, repository.touches_between(&head, &tree)?), prefix, tree })
    }

    fn recorded_at(&self, promise: &Promise<'_>) -> usize {
        self.lineage.arrival(&self.prefix.join(&crate::store::record::Acceptance::path(&promise.entry.spec.id)))
    }
}

/// What a pull request touches.
struct Limit {
    paths: HashSet<RepoPath>,
    commits: HashSet<CommitId>,
}

/// With `undrifted_too`, every standing promise is listed.
pub fn drift<'q>(queue: &'q Queue, base: Option<&str>, undrifted_too: bool) -> Result<Drift<'q>> {
    let repository = queue.project.repository()?;
    let present = Present::of(&queue.project, &repository)?;
    let limit = |base| -> Result<Limit> {
        let (fork, commits) = repository.fork_from(base)?;
        let paths = repository.changes(&fork, &present.tree, &[])?.into_iter().map(|change| change.path).collect();
        Ok(Limit { paths, commits: commits.into_iter().collect() })
    };
    let (limit, blobs) = (base.map(limit).transpose()?, repository.blobs_in(&present.tree)?);
    let (promises, findings) = promise::all(queue);
    let mut drift = Drift { ok: true, findings, ..Drift::default() };
    for promise in &promises {
        if !promise.superseded_by.is_empty() {
            drift.superseded += 1;
            continue;
        }
        drift.standing += 1;
        drift.unrecorded += usize::from(promise.changes.is_none());
        let drifted = compare(promise, &present, &blobs, limit.as_ref());
        drift.specs.extend((undrifted_too || !drifted.files.is_empty()).then_some(drifted));
    }
    Ok(drift)
}

fn compare<'q>(
    promise: &Promise<'q>,
    present: &Present,
    blobs: &HashMap<RepoPath, BlobId>,
    limit: Option<&Limit>,
) -> Drifted<'q> {
    let (lineage, recorded_at) = (&present.lineage, present.recorded_at(promise));
    let (mut files, mut steps) = (Vec::new(), BTreeSet::new());
    let renamed_away: HashSet<&RepoPath> = promise
        .changes
        .iter()
        .flatten()
        .filter(|change| change.blob.is_some())
        .map(|change| lineage.present_name(&change.path, recorded_at))
        .collect();
    for Change { path, blob: accepted, .. } in promise.changes.iter().flatten() {
        let mut name = lineage.present_name(path, recorded_at);
        if accepted.is_none() && renamed_away.contains(name) {
            // The old half of the spec's own rename: only the name itself must stay free.
            name = path;
        }
        let blob = blobs.get(name);
        let change = match (accepted, blob) {
            _ if limit.is_some_and(|limit| !limit.paths.contains(name)) => continue,
            (None, None) => continue,
            (None, Some(_)) => Fate::Restored,
            (Some(_), None) => Fate::Deleted,
            (Some(then), Some(now)) if then != now => Fate::Modified,
            _ if name != path => Fate::Renamed,
            _ => continue,
        };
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
