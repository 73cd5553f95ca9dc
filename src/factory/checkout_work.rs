//! A spec's work in the user's checkout, told apart from whatever else has changed there.

use std::collections::HashSet;

use super::changes::starting_tree;
use super::others_work;
use crate::base::error::Result;
use crate::base::ids::{BlobId, TreeId};
use crate::base::paths::RepoPath;
use crate::config::project;
use crate::host::git::{Change, Repository};
use crate::proof::rules;
use crate::spec::{Scope, Spec};
use crate::store::queue::{Entry, Queue};
use crate::store::record::{Acceptance, Trace};

pub struct CheckoutWork<'a> {
    pub repository: &'a Repository,
    pub queue: &'a Queue,
    pub spec: &'a Spec,
    pub trace: &'a Trace,
}

/// Files, each in the version that someone left it in.
type Versions = HashSet<(RepoPath, Option<BlobId>)>;

impl CheckoutWork<'_> {
    /// What differs between the tree that the spec was dispatched on and this one, less specs and records.
    pub fn changes(&self, tree: &TreeId) -> Result<Vec<Change>> {
        let start = starting_tree(self.repository, self.trace, tree)?;
        self.repository.changes(&start, tree, &self.queue.project.bookkeeping(self.repository))
    }

    /// The same, less what was pulled or came from a run's candidate.
    ///
    /// Another spec's work in the checkout stays, since its record may list this spec's work too.
    pub fn own_changes(&self, tree: &TreeId) -> Result<Vec<Change>> {
        let mut changes = self.changes(tree)?;
        if !changes.is_empty() {
            let by_others = self.by_others(|acceptance| acceptance.run.is_some())?;
            changes.retain(|change| !is_among(change, &by_others));
        }
        Ok(changes)
    }

    /// The checkout also holds the user's settings, what they pulled and other specs' work, which are not this spec's doing.
    pub fn scope_violations(&self, mut changes: Vec<Change>) -> Result<Vec<String>> {
        let prefix = self.repository.prefix_of(&self.queue.project.root);
        let scope = &self.spec.scope;
        let is_allowed_by = |scope: &Scope, change: &Change| {
            rules::scope_violations(std::slice::from_ref(change), prefix.as_str(), scope).is_empty()
        };
        let violations = |changes: &[Change]| rules::scope_violations(changes, prefix.as_str(), scope);
        changes.retain(|change| !change.path.is_below(&prefix.join(project::FACTORY)));
        if violations(&changes).is_empty() {
            return Ok(Vec::new());
        }
        let by_others = self.by_others(|_| true)?;
        changes.retain(|change| !is_among(change, &by_others));

        let protected = Scope { writable: Vec::new(), protected: scope.protected.clone() };
        for other in self.scopes_sharing_the_checkout()? {
            changes.retain(|change| !is_allowed_by(other, change) || !is_allowed_by(&protected, change));
        }
        Ok(violations(&changes))
    }

    /// The files that were pulled since dispatch, or are in an acceptance since then that `counts`.
    fn by_others(&self, counts: impl Fn(&Acceptance) -> bool) -> Result<Versions> {
        let mut versions = Versions::new();
        for acceptance in others_work::accepted_since(self.queue, self.trace).into_iter().filter(counts) {
            versions.extend(acceptance.changes.into_iter().map(|change| (change.path, change.blob)));
        }
        let pulled = others_work::pulled_since(self.repository, self.trace)?;
        versions.extend(pulled.into_iter().map(|file| (file.path, file.blob)));
        Ok(versions)
    }

    /// The scopes of the other specs that are being built in the user's checkout, and say where they write.
    fn scopes_sharing_the_checkout(&self) -> Result<Vec<&Scope>> {
        let mut scopes = Vec::new();
        for Entry { spec, state, .. } in self.queue.open() {
            if !state.is_under_way() || spec.id == self.spec.id || spec.scope.writable.is_empty() {
                continue;
            }
            if Trace::read(&self.queue.project, &spec.id)?.last_run().is_none() {
                scopes.push(&spec.scope);
            }
        }
        Ok(scopes)
    }
}

fn is_among(change: &Change, versions: &Versions) -> bool {
    versions.contains(&(change.path.clone(), change.blob.clone()))
}
