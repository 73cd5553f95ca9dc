//! Runs checks on a commit, in a clean and sandboxed checkout that starts warm, unless their results are known.

use super::known_results::{self, KnownResults};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::text;
use crate::config::policy::Purpose;
use crate::host::env;
use crate::proof::{CheckRunner, Outcome, Place, Receipt, SigningKey, Subject, Suite, needs_passed};
use crate::run::checkouts::warm::{Warmth, cache};
use crate::run::checkouts::{Role, RunEnvironment, SandboxedCheckout};
use crate::spec::{Check, Spec};

pub struct CheckSite<'a> {
    pub environment: &'a RunEnvironment,
    pub key: &'a SigningKey,
    pub warmth: &'a Warmth,
    pub known: &'a KnownResults,
    pub spec: Option<&'a Spec>,
    pub suite: &'a Suite,
    /// Opens the checkout for a role, as it was last left.
    pub open: Box<dyn Fn(Role) -> SandboxedCheckout<'a> + 'a>,
    /// Hears of each command that starts.
    pub running: Box<dyn Fn(&str) + 'a>,
}

/// What a checkout may still hold of the commits that it had before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// Nothing, if there is a warm copy to start from.
    Afresh,
    /// All that they built, for a commit that differs from the last only in its tests.
    AsLeft,
}

impl<'a> CheckSite<'a> {
    /// Makes the warm copy if there is none, by checking the commit that the work stands on.
    pub fn warm_up(&self) -> Result<()> {
        // The linters too, so that what they build is in the copy.
        let checks = [self.suite.checks(), self.suite.lint.clone()].concat();
        match self.warmth.cold_origin(self.environment).filter(|_| !checks.is_empty()) {
            Some(origin) => self.run_now(Role::Base, origin, &checks, Start::Afresh).map(drop),
            None => Ok(()),
        }
    }

    /// The same, where the work itself may be what mends a set-up that fails.
    pub fn try_to_warm_up(&self) -> Result<()> {
        self.warm_up().or_else(|error| if error.code == Code::SetupFailed { Ok(()) } else { Err(error) })
    }

    pub fn run(&self, role: Role, commit: &CommitId, checks: &[Check], start: Start) -> Result<Vec<Receipt>> {
        if role == Role::Candidate
            && let Some(receipts) = self.recall(role, commit, checks)?
            && is_surely_red(&receipts)
        {
            return Ok(receipts);
        }
        if role != Role::Base {
            return self.run_now(role, commit, checks, start);
        }
        // One check may use what the one before it has built, so each list is known or run as a whole.
        let (own, regression): (Vec<Check>, Vec<Check>) =
            checks.iter().cloned().partition(|check| self.suite.own.contains(check));
        Ok(match (self.recall(role, commit, &own)?, self.recall(role, commit, &regression)?) {
            (Some(own), Some(regression)) => [own, regression].concat(),
            (Some(own), None) => [own, self.run_now(role, commit, &regression, start)?].concat(),
            (None, Some(regression)) => [self.run_now(role, commit, &own, start)?, regression].concat(),
            (None, None) => self.run_now(role, commit, checks, start)?,
        })
    }

    pub fn load(&self, role: Role, commit: &CommitId, start: Start) -> Result<SandboxedCheckout<'a>> {
        let mut checkout = (self.open)(role);
        if start == Start::Afresh {
            checkout.renew_for(commit);
        }
        checkout.load(commit, &mut |setup| (self.running)(setup))?;
        Ok(checkout)
    }

    fn run_now(&self, role: Role, commit: &CommitId, checks: &[Check], start: Start) -> Result<Vec<Receipt>> {
        if checks.is_empty() {
            return Ok(Vec::new());
        }
        let checkout = self.load(role, commit, start)?;
        if checks.iter().any(|check| check.hook.is_some() && check.run.contains(".git/hooks/")) {
            checkout.copy_installed_hooks()?;
        }
        let starting = &mut |check: &Check| (self.running)(&check.run);
        let subject = self.subject(commit)?;
        let receipts = with_runner(&checkout, self.environment, self.key, subject.clone(), |runner| {
            runner.run_all(self.suite, checks, starting)
        })?;
        checkout.keep_warm();
        for (name, receipt) in self.names(&checkout, commit, &subject, checks).iter().zip(&receipts) {
            self.known.note(role, name, receipt);
            // A candidate's are the next base's, once it is accepted.
            if role != Role::HeldOut && !checkout.is_reused() && self.keeps_results() {
                // A result that cannot be stored costs only time.
                let _ = known_results::store(name, receipt);
            }
        }
        Ok(receipts)
    }

    fn keeps_results(&self) -> bool {
        !self.environment.is_the_user_s_own && cache::limit(&self.environment.policy) > 0
    }

    /// `None` unless each of them is known.
    fn recall(&self, role: Role, commit: &CommitId, checks: &[Check]) -> Result<Option<Vec<Receipt>>> {
        let mut receipts: Vec<Receipt> = Vec::new();
        if checks.is_empty() {
            return Ok(Some(receipts));
        }
        let subject = self.subject(commit)?;
        for (name, check) in self.names(&(self.open)(role), commit, &subject, checks).iter().zip(checks) {
            let stored = || known_results::stored(name).filter(|_| self.keeps_results());
            let known = self.known.noted(role, name).or_else(|| self.known.noted(Role::Base, name)).or_else(stored);
            // The checks that it needs may be others now.
            let is_alike = |receipt: &Receipt| (receipt.outcome != Outcome::Skipped) == needs_passed(check, &receipts);
            match known.and_then(|known| known.receipt_for(check, subject.clone(), self.key)).filter(is_alike) {
                Some(receipt) => receipts.push(receipt),
                None => return Ok(None),
            }
        }
        Ok(Some(receipts))
    }

    /// For each check, a digest of all that its result depends on.
    fn names(
        &self,
        checkout: &SandboxedCheckout<'_>,
        commit: &CommitId,
        subject: &Subject,
        checks: &[Check],
    ) -> Vec<String> {
        let environment = self.environment;
        let sees_records = checkout.unwritten.is_empty();
        let tree = if sees_records { environment.repository.tree_of(commit) } else { Some(subject.tree.clone()) };
        let granted: Vec<_> =
            environment.policy.grants(Purpose::Checks).env.iter().map(|name| env::var(name)).collect();
        let place = (self.warmth.stamp(environment), env::var("PATH"), granted, &checkout.withheld, tree);
        let name = |check: &Check| {
            let time_limit = check.timeout.unwrap_or(environment.settings.check_timeout);
            let command = (
                &check.run,
                &check.env,
                &check.junit,
                &check.needs,
                &check.hook,
                time_limit,
                self.suite.overlooked_by(check),
            );
            // A linter looks at every file, and the spec's own is among those in the checkout.
            let spec = (check.hook.is_some() || self.suite.lint.contains(check)).then_some(subject);
            text::sha256(format!("{place:?} {command:?} {spec:?}"))
        };
        checks.iter().map(name).collect()
    }

    fn subject(&self, commit: &CommitId) -> Result<Subject> {
        let tree = self.environment.project.code_tree(&self.environment.repository, commit)?;
        Ok(match self.spec {
            Some(spec) => Subject::of(spec, &tree),
            None => Subject::without_spec(Some(tree)),
        })
    }
}

/// Whether another run would tell nothing new. A check that timed out may only have met a busy machine.
fn is_surely_red(receipts: &[Receipt]) -> bool {
    let has_failure = receipts.iter().any(|receipt| receipt.outcome == Outcome::Failed);
    has_failure && receipts.iter().all(|receipt| receipt.outcome != Outcome::TimedOut && !receipt.flaky)
}

/// Gives a runner of checks for a checkout that has been loaded.
pub fn with_runner<T>(
    checkout: &SandboxedCheckout<'_>,
    environment: &RunEnvironment,
    key: &SigningKey,
    subject: Subject,
    run: impl FnOnce(&CheckRunner<'_>) -> T,
) -> T {
    run(&CheckRunner {
        directory: &checkout.directory(),
        subject,
        key,
        default_timeout: environment.settings.check_timeout.0,
        place: Place::Isolated,
        launch: &|job| checkout.confine(job, Purpose::Checks),
        variable: &|name| checkout.variables(Purpose::Checks).remove(name),
    })
}
