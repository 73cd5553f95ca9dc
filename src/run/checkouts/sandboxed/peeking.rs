//! Looks at an agent's files from another process while the agent works, and changes nothing of its checkout.

use std::path::Path;

use super::{SandboxedCheckout, State};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::host::fs::{self, Mirror, Twins};
use crate::host::git::{Checkout, Repository};
use crate::run::checkouts::environment::RunEnvironment;
use crate::run::checkouts::role::Role;
use crate::run::checkouts::warm;

/// A file may go, or the checkout leave its seat, in the middle of a look.
const TRIES: usize = 3;

impl<'s> SandboxedCheckout<'s> {
    /// The code in a workspace's agent checkout, as a tree of `repository`. `None` unless that went on from `tip`.
    pub fn peek(
        environment: &'s RunEnvironment,
        workspace: &Path,
        repository: &Repository,
        tip: &CommitId,
    ) -> Result<Option<TreeId>> {
        let look = || {
            let mut checkout = Self::open(environment, workspace, Role::Agent);
            if let Some(seated) = warm::seat_of(&checkout.folder) {
                checkout.state = State::read(&seated).unwrap_or_default();
                checkout.folder = seated;
            }
            if checkout.commit() != Some(tip) {
                return Ok(None);
            }
            // With its own copy of the index, which the runner may be about to use.
            let scratch = fs::temp_dir("loop-factory-peek-")?;
            let git_dir = scratch.path().join("git");
            Mirror::new(&Twins::default()).folder(&checkout.folder.join("git"), &git_dir, &|_| false)?;
            let tree = checkout.snapshot_with(&Checkout::new(repository, checkout.folder.join("files"), git_dir))?;
            Ok(Some(tree))
        };
        (1..TRIES).find_map(|_| look().ok()).map_or_else(look, Ok)
    }
}
