//! Runs the judge's checks in a scratch workspace.

use super::scratch::Scratch;
use crate::agent::Usage;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::proof::judge::{Checker, ProbeSite};
use crate::proof::rules::Side;
use crate::proof::{Receipt, SigningKey, Subject, Suite};
use crate::run::checkouts::{SandboxedCheckout, unwritten_records};
use crate::run::status::progress::{Observer, Progress};
use crate::run::steps::checks;
use crate::run::steps::probe_site::ProbedCheckout;
use crate::spec::{Check, Spec, SpecId};
use crate::store::queue::Entry;

pub struct ScratchChecker<'a> {
    pub scratch: &'a Scratch,
    pub entry: Option<&'a Entry>,
    pub suite: &'a Suite,
    pub key: &'a SigningKey,
    pub observe: Observer<'a>,
}

/// The name that progress is shown under.
pub fn shown_as(spec: Option<&Spec>) -> SpecId {
    spec.map_or_else(|| SpecId::from_title("prove"), |spec| spec.id.clone())
}

impl ScratchChecker<'_> {
    fn tell(&self, progress: Progress<'_>) {
        (self.observe)(&shown_as(self.entry.map(|entry| &entry.spec)), progress);
    }

    fn load(&self, side: Side, commit: &CommitId) -> Result<SandboxedCheckout<'_>> {
        let mut checkout = self.scratch.checkout(side.into())?;
        if let Some(entry) = self.entry {
            checkout.unwritten = unwritten_records(&self.scratch.environment, entry.file_name(), &self.suite.checks());
        }
        checkout.load(commit, &mut |setup| self.tell(Progress::Running(setup)))?;
        Ok(checkout)
    }
}

impl Checker for ScratchChecker<'_> {
    fn phase(&self, name: &str) {
        self.tell(Progress::Phase { iteration: 0, name, usage: Usage::default() });
    }

    fn check(&self, side: Side, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>> {
        if checks.is_empty() {
            return Ok(Vec::new());
        }
        let environment = &self.scratch.environment;
        let tree = environment.project.code_tree(&environment.repository, commit)?;
        let subject = match self.entry {
            Some(entry) => Subject::of(&entry.spec, &tree),
            None => Subject::without_spec(Some(tree)),
        };
        let checkout = self.load(side, commit)?;
        let starting = &mut |check: &Check| self.tell(Progress::Running(&check.run));
        checks::run_in(&checkout, environment, self.key, subject, self.suite, checks, starting)
    }

    fn check_base(&self, base: &CommitId) -> Result<Vec<Receipt>> {
        self.check(Side::Base, base, &self.suite.checks())
    }

    /// Only a run has any.
    fn check_held_out(&self, _commit: &CommitId) -> Result<Vec<Receipt>> {
        Ok(Vec::new())
    }

    fn has_checked_afresh(&self) -> bool {
        true
    }

    fn probe_site(&self, commit: &CommitId) -> Result<Box<dyn ProbeSite + '_>> {
        Ok(Box::new(ProbedCheckout {
            checkout: self.load(Side::Candidate, commit)?,
            commit: commit.clone(),
            environment: &self.scratch.environment,
            key: self.key,
            checker: self,
            holds: None,
        }))
    }
}
