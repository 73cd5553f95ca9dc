//! `new` writes a spec into the inbox.

use std::path::PathBuf;

use super::Context;
use super::console::GOOD;
use crate::base::error::{Exit, Result};
use crate::factory::{Draft, Summary};
use crate::run;
use crate::spec::Risk;
use crate::store::queue::Queue;

/// Write a new spec into the inbox
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory new \"Add login\" --risk low --criterion \"A wrong password is refused\" --verify \"cargo test login\""
)]
pub struct Args {
    /// What should change, in a few words
    title: String,
    /// The spec's id [default: made from the title]
    #[arg(long)]
    id: Option<String>,
    /// Only a human accepts high-risk work [default: the template's]
    #[arg(long, ignore_case = true)]
    risk: Option<Risk>,
    /// Something that must be true when the work is done; repeat for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// A shell line that passes only when it is done, or `manual`; repeat for more
    #[arg(long, value_name = "CMD")]
    verify: Vec<String>,
    /// A spec that must be archived first; repeat for more
    #[arg(long, value_name = "ID")]
    after: Vec<String>,
    /// An archived spec whose promise this one retires, once it is accepted; repeat for more
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// Reuse the grill answers of this spec, less its smallest acceptable version and what agents asked of it
    #[arg(long, value_name = "ID")]
    grill_from: Option<String>,
    /// What someone new to this code needs to know
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// How soon it is taken: a number (lowest first), critical, high, medium or low
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    priority: Option<String>,
    /// A file that goes with the spec to its agents, such as a screenshot or a log; repeat for more
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    let draft = Draft {
        title: args.title,
        id: args.id,
        risk: args.risk,
        criteria: args.criterion,
        checks: args.verify,
        after: args.after,
        supersedes: args.supersedes,
        grill_from: args.grill_from,
        context: args.context.unwrap_or_default(),
        priority: args.priority,
        attach: args.attach,
        ..Draft::default()
    };
    draft.require_whole_context()?;
    let entry = factory.create(&draft)?;
    let summary = Summary::of(&entry, &Queue::load(&factory.project));
    context.console.result(&summary, |page| {
        page.labelled(GOOD, "created", format!("{}: {}", summary.id, summary.path));
    });
    context.console.next(run::next_step(&factory.project, &summary));
    Ok(Exit::Done)
}
