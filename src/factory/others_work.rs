//! What other specs, and commits that were pulled, have brought to the checkout since a spec was dispatched there.

use std::collections::{BTreeMap, HashMap};

use crate::base::error::Result;
use crate::base::ids::{BlobId, TreeId};
use crate::base::paths::RepoPath;
use crate::config::project::Project;
use crate::host::git::{Author, Change, ChangedFile, Repository};
use crate::spec::Need;
use crate::store::queue::{Queue, State};
use crate::store::record::{Acceptance, AcceptedChange, Manifest, Trace};

/// The acceptances since a spec was dispatched, oldest first. One that cannot be read is left out.
pub fn accepted_since(queue: &Queue, trace: &Trace) -> Vec<Acceptance> {
    let dispatched_at = trace.since_dispatch().last().map_or("", |event| event.at.as_str());
    let read = queue.archived().iter().filter_map(|entry| Acceptance::read(&queue.project, &entry.spec.id).ok()?);
    let mut acceptances: Vec<Acceptance> = read.filter(|each| each.archived_at.as_str() >= dispatched_at).collect();
    acceptances.sort_by(|left, right| left.archived_at.cmp(&right.archived_at));
    acceptances
}

/// The files as they were left by the commits that were pulled since a spec was dispatched.
pub fn pulled_since(repository: &Repository, trace: &Trace) -> Result<Vec<ChangedFile>> {
    match trace.base().and_then(|base| base.commit.as_ref()) {
        Some(start) if repository.tree_of(start).is_some() => repository.pulled_since(start),
        _ => Ok(Vec::new()),
    }
}

/// A spec's work in the checkout, which lies between two trees together with that of others.
pub struct SharedCheckout<'a> {
    pub project: &'a Project,
    pub repository: &'a Repository,
    pub trace: &'a Trace,
    pub start: &'a TreeId,
    pub end: &'a TreeId,
    /// When the spec itself was accepted, if it has been.
    pub accepted_at: Option<&'a str>,
}

/// Files, each with its content, or with `None` once it is deleted.
type Versions = BTreeMap<RepoPath, Option<BlobId>>;

impl SharedCheckout<'_> {
    /// The starting tree with the others' work added, so that a diff from it shows only this spec's.
    ///
    /// What cannot be told apart stays in that diff.
    pub fn start_with_others(&self) -> Result<TreeId> {
        let mut acceptances = accepted_since(&Queue::load_for(Need::Heading, self.project), self.trace);
        let mut pulled = Vec::new();
        match self.accepted_at {
            Some(own) => acceptances.retain(|acceptance| acceptance.archived_at.as_str() < own),
            None => pulled = pulled_since(self.repository, self.trace)?,
        }
        if acceptances.is_empty() && pulled.is_empty() {
            return Ok(self.start.clone());
        }
        let with_all = self.start_with(&acceptances, &pulled)?;
        let left_out = self.project.bookkeeping(self.repository);
        let may_have_no_work = self.trace.state() == Some(State::Active);
        if may_have_no_work || !self.repository.changes(&with_all, self.end, &left_out)?.is_empty() {
            return Ok(with_all);
        }
        // Nothing is left, so the record of another spec in the checkout has taken this one's work for its own.
        acceptances.retain(|acceptance| acceptance.run.is_some());
        self.start_with(&acceptances, &pulled)
    }

    fn start_with(&self, acceptances: &[Acceptance], pulled: &[ChangedFile]) -> Result<TreeId> {
        let at_start = self.repository.blobs_in(self.start)?;
        let steps = acceptances.iter().flat_map(|acceptance| &acceptance.changes);
        let present = self.repository.sizes_of(steps.flat_map(|step| step.before.iter().chain(&step.blob)))?;
        let is_readable =
            |step: &AcceptedChange| step.before.iter().chain(&step.blob).all(|id| present.contains_key(id));

        let mut versions = Versions::new();
        for acceptance in acceptances {
            let own = self.own_files_before(acceptance)?;
            for step in acceptance.changes.iter().filter(|step| is_readable(step)) {
                if own.as_ref().is_some_and(|own| own.get(&step.path) == step.blob.as_ref()) {
                    continue;
                }
                let version = versions.entry(step.path.clone()).or_insert_with(|| at_start.get(&step.path).cloned());
                *version = self.after_step(version.take(), step)?;
            }
        }
        let mut changes = Vec::new();
        for change in self.repository.changes(self.start, self.end, &[])? {
            let was_pulled = pulled.iter().any(|file| file.path == change.path && file.blob == change.blob);
            match versions.remove(&change.path) {
                _ if was_pulled => changes.push(change),
                Some(version) => changes.push(change.with_blob(version)),
                None => {}
            }
        }
        // These are as they were at the start, so this spec's work has undone another's.
        changes.extend(versions.into_iter().map(|(path, version)| Change::file(path, version)));
        self.repository.tree_with(self.start, &changes)
    }

    /// The files as this spec's checks last saw them, before another spec's work in the checkout was accepted.
    ///
    /// That record lists whatever had changed there, so what these files already had may be this spec's own.
    fn own_files_before(&self, acceptance: &Acceptance) -> Result<Option<HashMap<RepoPath, BlobId>>> {
        if acceptance.run.is_some() {
            return Ok(None);
        }
        let earlier = self.trace.since_dispatch().filter(|event| event.at < acceptance.archived_at);
        let manifests = earlier.filter_map(|event| Manifest::read(self.project, event.manifest.as_deref()?));
        let mut checked =
            manifests.filter_map(|manifest| self.repository.tree_of(&manifest.receipts.first()?.subject.tree));
        checked.next().map(|tree| self.repository.blobs_in(&tree)).transpose()
    }

    /// A file once another spec's change is made to it. It stays as it is if the two conflict.
    fn after_step(&self, version: Option<BlobId>, step: &AcceptedChange) -> Result<Option<BlobId>> {
        if version == step.before || version == step.blob {
            return Ok(step.blob.clone());
        }
        let repository = self.repository;
        let empty = repository.empty_tree()?;
        let commit_of = |blob: &Option<BlobId>| {
            let tree = repository.tree_with(&empty, &[Change::file(step.path.clone(), blob.clone())])?;
            repository.commit(&tree, &[], "One version of a file", Author::Factory)
        };
        let merged = repository.merge(&commit_of(&step.before)?, &commit_of(&step.blob)?, &commit_of(&version)?)?;
        if !merged.conflicts.is_empty() {
            return Ok(version);
        }
        Ok(repository.blobs_in(&merged.tree)?.remove(&step.path))
    }
}
