//! The checkout as it is, and how it came to be.

use super::lineage::Lineage;
use super::promise::Promise;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::paths::RepoPrefix;
use crate::config::project;
use crate::config::project::Project;
use crate::host::git::Repository;
use crate::store::record::Acceptance;

pub struct Present {
    prefix: RepoPrefix,
    pub lineage: Lineage,
    pub tree: TreeId,
}

impl Present {
    pub fn of(project: &Project, repository: &Repository) -> Result<Self> {
        let prefix = repository.prefix_of(&project.root);
        let tree = project.snapshot(repository)?;
        let head = match repository.head() {
            Some(head) => project.code_tree(repository, &head)?,
            None => repository.empty_tree()?,
        };
        let history = repository.history_from(&prefix.join(project::REVIEWS))?;
        let uncommitted = repository.changed_files_between(&head, &tree)?;
        Ok(Self { prefix, lineage: Lineage::of(history, uncommitted), tree })
    }

    /// The step of history that first had a spec's acceptance record.
    pub fn recorded_at(&self, promise: &Promise<'_>) -> usize {
        self.lineage.arrival(&self.prefix.join(&Acceptance::path(&promise.entry.spec.id)))
    }
}
