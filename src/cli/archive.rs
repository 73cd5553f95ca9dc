//! `archive`

use super::Context;
use super::flags::{SpecName, Waiver, describe_move};
use crate::error::{Exit, Result};
use crate::queue::State;
use crate::text;

/// Accept a spec; its checks run now unless they are green on exactly this code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory archive add-login --accepted")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    /// Say that the work is accepted
    #[arg(long, required = true)]
    accepted: bool,
    #[command(flatten)]
    waiver: Waiver,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let archived =
        context.factory()?.archive(&args.spec.name, &args.waiver.into(), &mut |check| console.check_starting(check))?;
    let done = if archived.moved.from == State::Archive { "already archived" } else { "archived" };
    console.result(&archived, |page| describe_move(page, done, &archived.moved));
    if let Some(first) = archived.changed_during_checks.first() {
        let files = text::count(archived.changed_during_checks.len(), "file");
        console.warn(format!(
            "{files} changed while the checks ran, such as {first}; the record is for the tree before that"
        ));
    }
    console.next(format!("commit the change with factory/, then `{}`", archived.moved.id.command("backprop")));
    Ok(Exit::Done)
}
