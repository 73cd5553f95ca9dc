//! What the judge is given: a change, and a place to run its checks.

use super::Reasons;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPrefix;
use crate::host::git::{Change, Repository};
use crate::proof::rules::Side;
use crate::proof::{Receipt, Suite};
use crate::spec::{Check, Scope};

/// A change, with the checks and settings that it is held to. Those come from before the change.
pub struct Submission<'a> {
    pub repository: &'a Repository,
    /// The project's folder, in which the checks run.
    pub prefix: &'a RepoPrefix,
    pub base: &'a CommitId,
    pub commit: &'a CommitId,
    /// All that differs between those two.
    pub changes: &'a [Change],
    pub suite: &'a Suite,
    pub scope: &'a Scope,
    /// The `tests` setting.
    pub test_patterns: &'a [String],
    pub reasons: &'a Reasons,
}

/// Runs checks for the judge, in clean checkouts of which no two share anything.
pub trait Checker {
    /// Says what the judge turns to next.
    fn phase(&self, name: &str);

    /// Runs checks on a commit, in the checkout that is kept for this side.
    fn check(&self, side: Side, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>>;

    /// Runs the whole suite on the base.
    fn check_base(&self, base: &CommitId) -> Result<Vec<Receipt>>;

    /// Runs the checks that the change's author cannot see.
    fn check_held_out(&self, commit: &CommitId) -> Result<Vec<Receipt>>;

    /// Whether the candidate's checks ran in folders where no other tree had.
    fn has_checked_afresh(&self) -> bool;
}
