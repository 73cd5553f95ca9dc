//! `withdraw` takes a spec back to the inbox.

use super::Context;
use super::moves::Reasoned;
use crate::base::error::{Exit, Result};
use crate::factory::lifecycle::Act;

/// Take a spec back to the inbox (humans only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory withdraw add-login --reason \"Waiting for the new design\"")]
pub struct Args {
    #[command(flatten)]
    act: Reasoned,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    args.act.run(Act::Withdraw, "withdrawn", "show", context)
}
