//! Runs checks on HEAD for no spec, in a workspace that is then thrown away.

use crate::base::error::Result;
use crate::host::fs;
use crate::proof::{Receipt, Subject, Suite};
use crate::run::checkouts::{Role, SandboxedCheckout};
use crate::run::status::progress::Progress;
use crate::run::status::workspaces;
use crate::run::steps::checks;
use crate::run::steps::runner::Runner;
use crate::spec::{Check, SpecId};

pub fn run(runner: &Runner<'_>, suite: &Suite, checks: &[Check]) -> Result<Vec<Receipt>> {
    let environment = &runner.environment;
    let head = runner.head()?;
    let scratch = fs::temp_dir_in(&workspaces::folder(&environment.project)?, "rehearsal-")?;
    let mut checkout = SandboxedCheckout::open(environment, scratch.path(), Role::Base);
    let tree = environment.project.code_tree(&environment.repository, &head)?;
    let subject = Subject::without_spec(Some(tree));
    let shown_as = SpecId::from_title("head");
    let running = |command: &str| (runner.observe)(&shown_as, Progress::Running(command));
    let receipts = checkout.load(&head, &mut |setup| running(setup)).and_then(|()| {
        checks::run_in(&checkout, environment, &runner.key, subject, suite, checks, &mut |check| running(&check.run))
    });
    fs::remove(scratch.path())?;
    receipts
}
