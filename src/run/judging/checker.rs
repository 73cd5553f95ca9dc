//! Runs the judge's checks in a scratch workspace.

use super::scratch::Scratch;
use crate::agent::Usage;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::proof::judge::{Checker, ProbeSite};
use crate::proof::rules::Side;
use crate::proof::{Receipt, SigningKey, Suite};
use crate::run::checkouts::{Role, unwritten_records};
use crate::run::status::progress::{Observer, Progress};
use crate::run::steps::check_site::{CheckSite, Start};
use crate::run::steps::linting;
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

    pub fn site(&self) -> CheckSite<'_> {
        let Scratch { environment, warmth, known, .. } = self.scratch;
        let open = move |role| {
            let mut checkout = self.scratch.checkout(role);
            if let Some(entry) = self.entry {
                checkout.unwritten = unwritten_records(environment, entry.file_name(), &self.suite.checks());
            }
            checkout
        };
        CheckSite {
            environment,
            key: self.key,
            warmth,
            known,
            spec: self.entry.map(|entry| &entry.spec),
            suite: self.suite,
            open: Box::new(open),
            running: Box::new(|command| self.tell(Progress::Running(command))),
        }
    }
}

impl Checker for ScratchChecker<'_> {
    fn phase(&self, name: &str) {
        self.tell(Progress::Phase { iteration: 0, name, usage: Usage::default() });
    }

    fn check(&self, side: Side, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>> {
        self.site().run(side.into(), commit, checks, Start::AsLeft)
    }

    fn check_base(&self, base: &CommitId) -> Result<Vec<Receipt>> {
        self.check(Side::Base, base, &self.suite.checks())
    }

    fn lint(&self, base: &CommitId, commit: &CommitId) -> Result<Vec<Receipt>> {
        linting::lint(&self.site(), base, commit)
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
            checkout: self.site().load(Role::Candidate, commit, Start::AsLeft)?,
            commit: commit.clone(),
            environment: &self.scratch.environment,
            key: self.key,
            checker: self,
            holds: None,
        }))
    }
}
