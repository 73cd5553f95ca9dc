//! The checkout as it is, and how it came to be.

use super::lineage::Lineage;
use super::promise::Promise;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::paths::{RepoPath, RepoPrefix};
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
    /// Of `factory/`, whose records grow with the archive, it follows only the acceptances and the promised files.
    pub fn of(project: &Project, repository: &Repository, promises: &[Promise<'_>]) -> Result<Self> {
        let prefix = repository.prefix_of(&project.root);
        let tree = project.snapshot(repository)?;
        let head = match repository.head() {
            Some(head) => project.code_tree(repository, &head)?,
            None => repository.empty_tree()?,
        };
        let factory = prefix.join(project::FACTORY);
        let promised = promises.iter().flat_map(|promise| promise.changes.iter().flatten());
        let mut wanted: Vec<RepoPath> = Vec::new();
        for change in promised.filter(|change| change.path.is_below(&factory)) {
            // The whole of `factory/loops`, say, so that a rename within it is seen.
            let below = &change.path.as_str()[factory.as_str().len() + 1..];
            let entry = RepoPath::new(format!("{factory}/{}", below.split('/').next().unwrap_or(below)));
            if !wanted.contains(&entry) {
                wanted.push(entry);
            }
        }
        let history = repository.history_from(&prefix.join(project::REVIEWS), &factory, &wanted)?;
        let uncommitted = repository.changed_files_between(&head, &tree)?;
        Ok(Self { prefix, lineage: Lineage::of(history, uncommitted), tree })
    }

    /// The step of history that first had a spec's acceptance record.
    pub fn recorded_at(&self, promise: &Promise<'_>) -> usize {
        self.lineage.arrival(&self.prefix.join(&Acceptance::path(&promise.entry.spec.id)))
    }
}
