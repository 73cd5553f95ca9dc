//! Runs the project's linters and its pre-commit hook on a change, which answers only for the faults that it brings.

use super::check_site::{CheckSite, Start};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::proof::toolchain::Toolchain;
use crate::proof::{Receipt, old_faults, unrunnable};
use crate::run::checkouts::Role;

/// The receipts for `commit`, with its change since `base` staged for the hook.
pub fn lint(site: &CheckSite<'_>, base: &CommitId, commit: &CommitId) -> Result<Vec<Receipt>> {
    let checks = site.suite.lint_checks(base, commit);
    let receipts = site.run(Role::Candidate, commit, &checks, Start::Afresh)?;
    if receipts.iter().all(Receipt::passed) {
        return Ok(receipts.into_iter().map(|receipt| receipt.without_output(site.key)).collect());
    }

    let mut again = site.suite.lint_checks(base, base);
    again.retain(|check| receipts.iter().any(|receipt| receipt.check == check.id && !receipt.passed()));
    let on_base = match site.run(Role::Base, base, &again, Start::Afresh) {
        // The change may be what mends the set-up.
        Err(error) if error.code == Code::SetupFailed => Vec::new(),
        checked => checked?,
    };
    let environment = site.environment;
    let changes = environment.repository.changes(base, commit, &[])?;
    let paths = changes.iter().map(|change| change.path.as_str());
    let changed: Vec<&str> = paths.map(|path| path.strip_prefix(environment.prefix.as_str()).unwrap_or(path)).collect();

    let may_remove_a_tool = changed.iter().any(|path| Toolchain::is_manifest(path));

    let settle = |receipt: Receipt| {
        let before = on_base.iter().find(|before| before.check == receipt.check);
        let is_old = before.is_some_and(|before| old_faults::are_all_old(&receipt, before, &changed));
        // With nothing staged, a hook may start none of its tools, and so pass on the base without them.
        let is_hook = checks.iter().any(|check| check.id == receipt.check && check.hook.is_some());
        let lacks_a_tool = is_hook && !may_remove_a_tool && unrunnable::cannot_start_a_tool(&receipt);
        if receipt.passed() {
            receipt.without_output(site.key)
        } else if is_old || lacks_a_tool {
            receipt.excused(site.key)
        } else {
            receipt
        }
    };
    Ok(receipts.into_iter().map(settle).collect())
}
