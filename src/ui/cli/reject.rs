//! `reject` sends work back.

use super::Context;
use super::moves::Reasoned;
use crate::base::error::{Exit, Result};
use crate::factory::lifecycle::Act;

/// Send work back to active, with a reason that the next prompt carries
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory reject add-login --reason \"A wrong password gives a 500\"")]
pub struct Args {
    #[command(flatten)]
    act: Reasoned,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    args.act.run(Act::Reject, "rejected", "run", context)
}
