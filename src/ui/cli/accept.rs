//! `accept` is another name for `archive --accepted`.

use super::Context;
use super::archive::{self, Accepting};
use crate::base::error::{Exit, Result};

/// Accept a spec and commit its work; another name for `archive --accepted`
///
/// An agent may accept only what the judge finds proven and unflagged.
/// A run's candidate is squashed onto the current branch, and committed with its spec and records.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory accept add-login\n  loop-factory accept add-login -m \"feat(auth): add a login page\""
)]
pub struct Args {
    #[command(flatten)]
    accepting: Accepting,
    /// Has no effect, so that a line written for `archive` works here too
    #[arg(long, hide = true)]
    accepted: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    archive::accept(args.accepting, context)
}
