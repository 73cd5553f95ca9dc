//! What a spec's work has changed, wherever that work is.

use super::Factory;
use crate::base::error::Result;
use crate::base::ids::{Revision, TreeId, TreeIsh};
use crate::factory::prompt::Diff;
use crate::host::git::Repository;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Trace, Work};

impl Factory {
    /// A spec's change, in any state. `None` in the inbox, outside git, and for accepted trees that this clone lacks.
    pub fn diff_of(&self, entry: &Entry, trace: &Trace) -> Result<Option<Diff>> {
        match entry.state {
            State::Inbox => Ok(None),
            State::Active | State::Review => self.diff_of_work(&Work::of(&self.project, trace), trace),
            State::Archive => self.accepted_diff(entry, trace),
        }
    }

    /// The change of a spec that is under way. `None` outside git.
    pub fn diff_of_work(&self, work: &Work, trace: &Trace) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let (before, after) = self.trees_of(&repository, work, trace)?;
        Diff::between(&self.project, &repository, before, after.to_revision()).map(Some)
    }

    fn accepted_diff(&self, entry: &Entry, trace: &Trace) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let Some(acceptance) = Acceptance::read(&self.project, &entry.spec.id)? else { return Ok(None) };
        let before = match &acceptance.run {
            Some(run) => repository.tree_of(&run.onto),
            None => trace.base().and_then(|base| base.tree_in(&repository)),
        };
        let Some(before) = before else { return Ok(None) };
        let Some(after) = acceptance.tree.and_then(|tree| repository.tree_of(&tree)) else { return Ok(None) };
        Diff::between(&self.project, &repository, before.to_revision(), after.to_revision()).map(Some)
    }

    /// The trees before and after a spec's work: on its candidate if it has one, else in the user's checkout.
    pub fn work_of(&self, repository: &Repository, trace: &Trace) -> Result<(Revision, TreeId)> {
        self.trees_of(repository, &Work::of(&self.project, trace), trace)
    }

    fn trees_of(&self, repository: &Repository, work: &Work, trace: &Trace) -> Result<(Revision, TreeId)> {
        Ok(match work {
            Work::Candidate(work) => {
                (work.candidate().base.to_revision(), self.project.code_tree(repository, &work.tip)?)
            }
            Work::Checkout => {
                let now = self.project.snapshot(repository)?;
                (starting_tree(repository, trace, &now)?.to_revision(), now)
            }
        })
    }
}

/// The tree that work in the checkout began from: as at dispatch, else HEAD's, else the empty one. `now` is its present tree.
pub fn starting_tree(repository: &Repository, trace: &Trace, now: &TreeId) -> Result<TreeId> {
    if let Some(base) = trace.base()
        && let Some(start) = base.tree_in(repository)
    {
        if base.uncommitted.is_empty() || base.tree.as_ref() == Some(&start) {
            return Ok(start);
        }
        // Git could not store the tree, but the files that are still as they were then are at hand.
        let mut as_then = repository.changes(&start, now, &[])?;
        as_then.retain(|change| base.uncommitted.get(&change.path) == Some(&change.blob));
        return repository.tree_with(&start, &as_then);
    }
    repository.tree_named("HEAD").map_or_else(|| repository.empty_tree(), Ok)
}
