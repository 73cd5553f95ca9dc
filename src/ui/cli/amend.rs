//! `amend` records a change to a dispatched spec's intent.

use super::Context;
use super::moves::Reasoned;
use crate::base::error::{Exit, Result};
use crate::factory::lifecycle::Act;

/// Record that you changed what a dispatched spec asks for (humans only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory amend add-login --reason \"Lockout is now out of scope\"")]
pub struct Args {
    #[command(flatten)]
    act: Reasoned,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    args.act.run(Act::Amend, "amended", "verify", context)
}
