//! What the judge is given: a change, and a place to run its checks.

use super::{Links, Reasons};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::{RepoPath, RepoPrefix};
use crate::config::settings::{CriteriaRule, ProofRules};
use crate::host::git::{Change, Repository};
use crate::proof::rules::Side;
use crate::proof::{Focus, Receipt, Suite};
use crate::spec::{Check, Scope};

/// A change, with the checks and settings that it is held to. Those come from before the change.
#[derive(Clone, Copy)]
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
    /// The spec's, if there is one.
    pub criteria: &'a [String],
    pub links: &'a Links,
    pub terms: Terms,
}

/// How closely a change is measured.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// The most probes to run.
    pub probes: usize,
    /// `None` if the settings do not say.
    pub criteria: Option<CriteriaRule>,
    /// Its author is an agent that a run drives, and was told to name each criterion's tests.
    pub is_driven: bool,
    /// The base has tests for it that a person approved.
    pub has_approved_tests: bool,
}

impl Terms {
    pub fn of(rules: &ProofRules) -> Self {
        Self { probes: rules.probes.into(), criteria: rules.criteria, is_driven: false, has_approved_tests: false }
    }
}

/// Runs checks for the judge, in clean checkouts of which no two share anything.
pub trait Checker {
    /// Says what the judge turns to next.
    fn phase(&self, name: &str);

    /// Runs checks on a commit, in the checkout that is kept for this side.
    fn check(&self, side: Side, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>>;

    /// Runs the whole suite on the base.
    fn check_base(&self, base: &CommitId) -> Result<Vec<Receipt>>;

    /// Runs the linters and the hook on a change. One that finds only what it finds on the base has passed.
    fn lint(&self, base: &CommitId, commit: &CommitId) -> Result<Vec<Receipt>>;

    /// Runs the checks that the change's author cannot see.
    fn check_held_out(&self, commit: &CommitId) -> Result<Vec<Receipt>>;

    /// Whether the candidate's checks ran in folders where no other tree had.
    fn has_checked_afresh(&self) -> bool;

    /// Gives the candidate's checkout over to probes. No later check runs in anything that they leave.
    fn probe_site(&self, commit: &CommitId) -> Result<Box<dyn ProbeSite + '_>>;
}

/// A checkout of the candidate, with all that its checks have built.
pub trait ProbeSite {
    /// Says which probe is next.
    fn announce(&self, name: &str);

    /// Makes the files the candidate's, but for these. With `sets_up`, set-up then runs again.
    fn put(&mut self, files: &[(RepoPath, String)], sets_up: bool) -> Result<()>;

    fn run(&mut self, check: &Check, focus: &Focus<'_>) -> Result<Receipt>;

    /// Whether the project has a set-up line.
    fn has_set_up(&self) -> bool;
}
