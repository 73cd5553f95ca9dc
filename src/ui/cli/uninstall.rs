//! `uninstall` removes all that the factory put on this machine.

use super::console::{GOOD, Page};
use super::{Context, adapters};
use crate::base::error::{Exit, Result};
use crate::factory::caller;
use crate::factory::housekeeping::require_human;
use crate::features::housekeeping::{self, Removal};

/// List or remove all that the factory put on this machine and into this clone (humans only)
///
/// That is its workspaces, caches, signing key and host policy, and this clone's journals, branches, adapters and hooks.
/// Your specs and their records in factory/ stay. Without --yes, nothing is removed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory uninstall\n  loop-factory uninstall --yes")]
pub struct Args {
    /// Remove it all, unless that loses work
    #[arg(long)]
    yes: bool,
    /// Throw away the unaccepted work that it names too
    #[arg(long, requires = "yes")]
    discard_work: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    if args.yes {
        require_human(caller::identify(context.actor)?.actor, "loop-factory uninstall")?;
    }
    let mut removal = housekeeping::survey(&context.cwd)?;
    if args.yes {
        removal.carry_out(args.discard_work)?;
    }
    context.console.result(&removal, |page| describe(page, &removal));
    context.console.next(if removal.removed {
        "remove what is left for you, and commit any change to the adapters' files"
    } else if removal.unaccepted.is_empty() {
        "`loop-factory uninstall --yes`"
    } else {
        "accept or copy the work that you need, then `loop-factory uninstall --yes --discard-work`"
    });
    Ok(Exit::Done)
}

fn describe(page: &mut Page, removal: &Removal) {
    let (done, lost) = if removal.removed {
        ("removed", "Thrown away")
    } else {
        ("would remove", "Unaccepted work that would be lost")
    };
    adapters::describe_files(page, &removal.files, !removal.removed);
    for reference in &removal.refs {
        page.labelled(GOOD, done, format!("{} (at {:.10})", reference.name, reference.commit));
    }
    for folder in &removal.folders {
        page.labelled(GOOD, done, format!("{}: {}", folder.path.display(), folder.holds));
    }
    if removal.files.is_empty() && removal.refs.is_empty() && removal.folders.is_empty() {
        page.line("there is nothing to remove");
    }
    page.list(lost, &removal.unaccepted).list("In use", &removal.in_use).list("Left for you", &removal.out_of_reach);
}
