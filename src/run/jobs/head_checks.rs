//! Runs checks on HEAD for no spec, in a workspace that is then thrown away.

use crate::base::error::Result;
use crate::host::fs;
use crate::proof::{CheckRunner, Receipt, Subject, Suite};
use crate::run::checkouts::{Role, SandboxedCheckout};
use crate::run::status::progress::Progress;
use crate::run::status::workspaces;
use crate::run::steps::check_site;
use crate::run::steps::runner::Runner;
use crate::spec::{Check, SpecId};

pub fn run(runner: &Runner<'_>, suite: &Suite, checks: &[Check]) -> Result<Vec<Receipt>> {
    on_head(runner, |_, inside| inside.run_all(suite, checks, &mut |check| tell(runner, &check.run)))
}

/// Sets HEAD up from nothing, and gives its checkout with a runner of checks there.
pub fn on_head<T>(
    runner: &Runner<'_>,
    work: impl FnOnce(&SandboxedCheckout<'_>, &CheckRunner<'_>) -> Result<T>,
) -> Result<T> {
    let environment = &runner.environment;
    let head = runner.head()?;
    let scratch = fs::temp_dir_in(&workspaces::folder(&environment.project)?, "rehearsal-")?;
    let mut checkout = SandboxedCheckout::open(environment, scratch.path(), Role::Base);
    let subject = Subject::without_spec(Some(environment.project.code_tree(&environment.repository, &head)?));
    let done = checkout.load(&head, &mut |setup| tell(runner, setup)).and_then(|()| {
        check_site::with_runner(&checkout, environment, &runner.key, subject, |inside| work(&checkout, inside))
    });
    fs::remove(scratch.path())?;
    done
}

pub fn tell(runner: &Runner<'_>, command: &str) {
    (runner.observe)(&SpecId::from_title("head"), Progress::Running(command));
}
