//! Runs the judge's probes in the candidate's sandboxed checkout.

use super::check_site;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::proof::judge::{Checker, ProbeSite};
use crate::proof::{Focus, Receipt, SigningKey, Subject};
use crate::run::checkouts::{RunEnvironment, SandboxedCheckout};
use crate::spec::Check;

pub struct ProbedCheckout<'a> {
    /// It has been loaded with `commit`.
    pub checkout: SandboxedCheckout<'a>,
    pub commit: CommitId,
    pub environment: &'a RunEnvironment,
    pub key: &'a SigningKey,
    pub checker: &'a dyn Checker,
    /// The broken files that it holds, which need not be written, and so built, a second time.
    pub holds: Option<(Vec<(RepoPath, String)>, bool)>,
}

impl ProbeSite for ProbedCheckout<'_> {
    fn announce(&self, name: &str) {
        self.checker.phase(name);
    }

    fn put(&mut self, files: &[(RepoPath, String)], sets_up: bool) -> Result<()> {
        let wanted = Some((files.to_vec(), sets_up));
        if self.holds != wanted {
            self.holds = None;
            self.checkout.put_broken(&self.commit, files, sets_up)?;
            self.holds = wanted;
        }
        Ok(())
    }

    fn run(&mut self, check: &Check, focus: &Focus<'_>) -> Result<Receipt> {
        let subject = Subject::without_spec(None);
        check_site::with_runner(&self.checkout, self.environment, self.key, subject, |runner| {
            runner.run_on_probe(check, focus)
        })
    }

    fn has_set_up(&self) -> bool {
        self.checkout.set_up_line().is_some()
    }
}
