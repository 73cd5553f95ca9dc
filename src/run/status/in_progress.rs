//! The work of an agent that has not finished its iteration, and that no commit holds yet.

use super::store::RunStore;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::factory::Factory;
use crate::host::git::Repository;
use crate::host::sandbox::Backend;
use crate::run::checkouts::{Isolation, RunEnvironment, SandboxedCheckout};
use crate::store::record::Trace;

pub struct InProgress {
    pub base: CommitId,
    pub tree: TreeId,
    /// The only handle that can read that tree. Its new objects are kept out of the user's repository.
    pub repository: Repository,
}

impl InProgress {
    /// `None` unless the spec's latest run is under way on this machine, or was killed there.
    pub fn of(factory: &Factory, repository: &Repository, trace: &Trace) -> Result<Option<Self>> {
        let journal = RunStore::of(&factory.project, repository).latest(trace)?;
        let Some(journal) = journal.filter(|journal| journal.record.outcome.is_none()) else { return Ok(None) };
        let candidate = journal.record.candidate;
        let (Some(workspace), Some(tip)) = (journal.workspace, repository.branch_tip(&candidate.branch)) else {
            return Ok(None);
        };
        // No command runs here, so no sandbox is needed.
        let unconfined = Isolation { sandbox: Some(Backend::None), ..Isolation::default() };
        let environment = RunEnvironment::open(&factory.project, &factory.settings, unconfined)?;
        let repository = repository.with_spare_objects()?;
        let tree = SandboxedCheckout::peek(&environment, &workspace, &repository, &tip)?;
        Ok(tree.map(|tree| Self { base: candidate.base, tree, repository }))
    }
}
