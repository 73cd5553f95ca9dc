//! Puts the message of an acceptance before the project's commit-msg check, in the sandbox.

use super::checks;
use super::context::RunContext;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::text;
use crate::factory::prompt;
use crate::proof::unrunnable;
use crate::run::checkouts::Role;
use crate::run::planning::plan::Plan;
use crate::spec::{Check, HookCall};
use crate::store::record::{Acceptance, AcceptedRun};

/// Tries the message that the spec would get, before any agent is paid.
pub fn rehearse(context: &RunContext<'_>, plan: &Plan, base: &CommitId) -> Result<()> {
    let draft = Acceptance { run: Some(AcceptedRun::default()), ..Acceptance::new(plan.id()) };
    let way_out = format!(
        "change the title in {}, or write a factory/templates/commit.md whose messages it takes",
        plan.entry.path
    );
    require_taken(context, plan, base, &draft, None).map_err(|error| match error.code {
        Code::MessageRefused => error.hint(way_out),
        _ => error,
    })
}

/// Fails if the check, as the commit `onto` has it, refuses the message. `given` is the user's own.
pub fn require_taken(
    context: &RunContext<'_>,
    plan: &Plan,
    onto: &CommitId,
    draft: &Acceptance,
    given: Option<&str>,
) -> Result<()> {
    let environment = context.environment;
    let rules = &environment.settings.commit;
    let Some(line) = rules.message_check() else { return Ok(()) };
    let message = match prompt::commit_message(&environment.project, rules, &plan.entry, &plan.text, draft, given) {
        Ok(message) => message,
        // A project's own template may need what only the real record has. If it is broken, the commit says so.
        Err(error) => {
            context.progress.warn(&format!("the commit message was not checked: {error}"));
            return Ok(());
        }
    };
    let header = message.lines().next().unwrap_or_default().to_owned();
    let check = Check { hook: Some(HookCall::CommitMsg { message }), ..Check::shell("commit-message", line) };
    context.progress.phase("checking the commit message");
    let receipts = match checks::run(context, plan, Role::Base, onto, &[check]) {
        Err(error) if error.code == Code::SetupFailed => {
            context.progress.warn("the commit message was not checked, since set-up fails without the change");
            return Ok(());
        }
        checked => checked?,
    };
    let Some(red) = receipts.iter().find(|receipt| !receipt.passed()) else { return Ok(()) };
    if unrunnable::lacks_its_tool(red) {
        let why = format!("`{}` cannot run in the sandbox", text::one_line(line));
        context.progress.warn(&format!("the commit message was not checked, since {why}; have `setup` install it"));
        return Ok(());
    }
    let why = format!("the project's check refuses the commit message `{header}`\n{}", red.report(12));
    let hint = format!("give a message that it takes: `{}`", plan.id().command("accept -m MESSAGE"));
    Err(Error::refused(Code::MessageRefused, why).hint(hint))
}
