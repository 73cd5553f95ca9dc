//! `tell` says something to a running agent.

use super::Context;
use super::console::GOOD;
use super::flags::{SpecName, not_blank};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::run;

/// Say something to a spec's running agent; it keeps its work, and this costs no iteration (humans only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory tell add-login \"Use the session store that is there\"")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    /// What to say
    #[arg(value_name = "TEXT", value_parser = not_blank)]
    message: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let told = run::tell(&context.factory()?, &args.spec.name, &args.message)?;
    context.console.result(&told, |page| {
        page.labelled(GOOD, "told", format!("{}: {}", told.id, told.when_heard()));
    });
    context.console.next(format!("`loop-factory runs logs {} --follow`", text::shell_word(told.id.as_str())));
    Ok(Exit::Done)
}
