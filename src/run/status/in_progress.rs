//! The work of an agent that has not finished its iteration, and that no commit holds yet.

use super::store::RunStore;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::factory::Factory;
use crate::host::git::Repository;
use crate::run::checkouts::{RunEnvironment, SandboxedCheckout};
use crate::store::record::Trace;

pub struct InProgress {
    pub base: CommitId,
    pub tree: TreeId,
    /// If not, its runner was killed.
    pub is_running: bool,
    /// The only handle that can read that tree. Its new objects are kept out of the user's repository.
    pub repository: Repository,
}

impl InProgress {
    /// `None` unless the spec's latest run is under way on this machine, or was killed there.
    pub fn of(factory: &Factory, repository: &Repository, trace: &Trace) -> Result<Option<Self>> {
        let store = RunStore::of(&factory.project, repository);
        let journal = store.latest(trace)?;
        let Some(journal) = journal.filter(|journal| journal.record.outcome.is_none()) else { return Ok(None) };
        let candidate = journal.record.candidate;
        let (Some(workspace), Some(tip)) = (journal.workspace, repository.branch_tip(&candidate.branch)) else {
            return Ok(None);
        };
        let is_running = store.leases()?.is_held(&store.lease_key(&journal.id))?;
        let environment = RunEnvironment::for_files_alone(&factory.project, &factory.settings)?;
        let repository = repository.with_spare_objects()?;
        let tree = SandboxedCheckout::peek(&environment, &workspace, &repository, &tip)?;
        Ok(tree.map(|tree| Self { base: candidate.base, tree, is_running, repository }))
    }
}
