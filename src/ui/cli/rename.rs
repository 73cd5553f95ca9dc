//! `rename` gives a spec another id.

use super::Context;
use super::console::{GOOD, Page};
use super::flags::SpecName;
use crate::base::error::{Exit, Result};
use crate::factory::housekeeping::Renamed;
use crate::features::housekeeping;

/// Give a spec another id, with its file, records, attachments, branch and dependants (humans only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory rename add-login password-login")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    /// Its new id
    #[arg(value_name = "NEW")]
    new: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let renamed = housekeeping::rename(&context.factory()?, &args.spec.name, &args.new)?;
    context.console.result(&renamed, |page| describe(page, &renamed));
    context.console.next(format!("commit factory/, then `{}`", renamed.id.command("show")));
    Ok(Exit::Done)
}

fn describe(page: &mut Page, renamed: &Renamed) {
    let Renamed { id, former_id, path, .. } = renamed;
    page.labelled(GOOD, "renamed", format!("{former_id} to {id}: {path}"));
    for branch in &renamed.branches {
        page.line(format!("  its work is on {branch}"));
    }
    for other in &renamed.edited {
        page.line(format!("  {other} now names it {id}"));
    }
    if renamed.needs_checking {
        page.line(format!("  its receipts stay signed for {former_id}, so its checks run again before it is accepted"));
    }
}
