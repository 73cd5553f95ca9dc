//! What a spec's work has changed, wherever that work is.

use super::Factory;
use super::others_work::SharedCheckout;
use crate::base::error::Result;
use crate::base::ids::{Revision, TreeId, TreeIsh};
use crate::factory::prompt::Diff;
use crate::host::git::Repository;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Trace, Work};

/// The trees before and after a spec's work.
#[derive(Debug, Clone)]
pub struct Sides {
    pub from: Revision,
    pub to: TreeId,
}

impl Sides {
    pub fn later(&self) -> Revision {
        self.to.to_revision()
    }
}

impl Factory {
    /// A spec's change, in any state. `None` in the inbox, outside git, and for accepted trees that this clone lacks.
    pub fn diff_of(&self, entry: &Entry, trace: &Trace) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let sides = self.sides_of(&repository, entry, trace, &Work::of(&self.project, trace))?;
        sides.map(|sides| self.diff_between(&repository, sides)).transpose()
    }

    /// The change of a spec that is under way. `None` outside git.
    pub fn diff_of_work(&self, work: &Work, trace: &Trace) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        self.diff_between(&repository, self.sides_of_work(&repository, work, trace)?).map(Some)
    }

    fn diff_between(&self, repository: &Repository, sides: Sides) -> Result<Diff> {
        let to = sides.later();
        Diff::between(&self.project, repository, sides.from, to)
    }

    /// The sides of a spec's change, in any state. `None` in the inbox, and for accepted trees that this clone lacks.
    pub fn sides_of(
        &self,
        repository: &Repository,
        entry: &Entry,
        trace: &Trace,
        work: &Work,
    ) -> Result<Option<Sides>> {
        match entry.state {
            State::Inbox => Ok(None),
            State::Active | State::Review => self.sides_of_work(repository, work, trace).map(Some),
            State::Archive => self.accepted_sides(repository, entry, trace),
        }
    }

    fn accepted_sides(&self, repository: &Repository, entry: &Entry, trace: &Trace) -> Result<Option<Sides>> {
        let Some(acceptance) = Acceptance::read(&self.project, &entry.spec.id)? else { return Ok(None) };
        let Some(to) = acceptance.tree.and_then(|tree| repository.tree_of(&tree)) else { return Ok(None) };
        if let Some(run) = &acceptance.run {
            return Ok(repository.tree_of(&run.onto).map(|from| Sides { from: from.to_revision(), to }));
        }
        let Some(start) = trace.base().and_then(|base| base.tree_in(repository)) else { return Ok(None) };
        let accepted_at = Some(acceptance.archived_at.as_str());
        let checkout =
            SharedCheckout { project: &self.project, repository, trace, start: &start, end: &to, accepted_at };
        Ok(Some(Sides { from: checkout.start_with_others()?.to_revision(), to }))
    }

    /// The trees before and after a spec's work: on its candidate if it has one, else in the user's checkout.
    pub fn work_of(&self, repository: &Repository, trace: &Trace) -> Result<(Revision, TreeId)> {
        let Sides { from, to } = self.sides_of_work(repository, &Work::of(&self.project, trace), trace)?;
        Ok((from, to))
    }

    fn sides_of_work(&self, repository: &Repository, work: &Work, trace: &Trace) -> Result<Sides> {
        let project = &self.project;
        if let Work::Candidate(work) = work {
            let to = project.code_tree(repository, &work.tip)?;
            return Ok(Sides { from: work.candidate().base.to_revision(), to });
        }
        let to = project.snapshot(repository)?;
        let mut start = starting_tree(repository, trace, &to)?;
        // A spec that was moved by hand has no known start, and HEAD already holds what others brought.
        if trace.base().is_some() {
            let checkout = SharedCheckout { project, repository, trace, start: &start, end: &to, accepted_at: None };
            start = checkout.start_with_others()?;
        }
        Ok(Sides { from: start.to_revision(), to })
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
