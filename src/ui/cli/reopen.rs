//! `reopen` undoes a spec's acceptance, or its drop.

use super::Context;
use super::console::{GOOD, Page, WARN};
use super::flags::SpecName;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::housekeeping::{CodeFate, ReopenOrder, Reopened, Undid};
use crate::store::queue::State;

/// Undo an acceptance and keep the spec, or bring back a dropped one (humans only)
///
/// An accepted spec returns to the inbox, and the reverse of its change is left staged for you to commit.
/// History is never rewritten. A dropped spec returns to the state that it was in.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory reopen add-login --reason \"It locks out users with no email\"")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    /// Why; it is kept in the spec's trace, and the next agent is told why an acceptance was undone
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Leave the accepted code as it is, for the next run to build on
    #[arg(long)]
    keep_code: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let reason = args.reason.as_deref().unwrap_or_default();
    let order = ReopenOrder { name: &args.spec.name, reason, keeps_code: args.keep_code };
    let reopened = context.factory()?.locked_queue()?.reopen(&order)?;
    context.console.result(&reopened, |page| describe(page, &reopened));
    context.console.next(next_step(&reopened));
    Ok(Exit::Done)
}

fn describe(page: &mut Page, reopened: &Reopened) {
    page.labelled(GOOD, "reopened", format!("{}: {}", reopened.id, reopened.path));
    if reopened.undid == Undid::Drop {
        return;
    }
    page.line(match reopened.code {
        CodeFate::TakenOut => "  its change is taken out of these files:",
        CodeFate::Absent => "  its change was out of your checkout already",
        CodeFate::Left => "  the code is left as it is",
    });
    for file in &reopened.files {
        page.line(format!("    {file}"));
    }
    if let Some(branch) = &reopened.kept_on {
        page.line(format!("  no commit had that change, so it is kept on {branch}"));
    }
    if let Some(path) = &reopened.record_path {
        page.line(format!("  the old acceptance is kept as {path}"));
    }
    for dependant in &reopened.dependants {
        match dependant.state {
            State::Archive => page.labelled(
                WARN,
                "  accepted",
                format!("{}, which depends on it and may now be broken", dependant.id),
            ),
            _ => page.labelled(WARN, "  waiting", format!("{}, which depends on it", dependant.id)),
        };
    }
}

fn next_step(reopened: &Reopened) -> String {
    let id = &reopened.id;
    if !reopened.staged {
        return format!("`{}`", id.command("show"));
    }
    // As git words it, which the tools that check commit messages let pass.
    let subject = format!("Revert \"{}\"", reopened.title);
    let commit = match reopened.code {
        CodeFate::TakenOut if reopened.kept_on.is_none() => format!("git commit -m {}", text::shell_word(&subject)),
        CodeFate::TakenOut | CodeFate::Absent | CodeFate::Left => "git commit".to_owned(),
    };
    format!("`{commit}`, then `{}`", id.command("run"))
}
