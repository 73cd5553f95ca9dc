//! `drop` sets aside a spec that will not be done.

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::{DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::Request;
use crate::factory::housekeeping::Dropped;
use crate::features::housekeeping;
use crate::spec::SpecId;
use crate::store::queue::{Queue, State};

/// Take a spec that will not be done out of the queue, and keep it with the reason (humans only)
///
/// It never counts as accepted, so the specs that depend on it cannot go on. `reopen` brings it back.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory drop add-login --reason \"We buy this instead\"\n  loop-factory drop --list"
)]
pub struct Args {
    /// The spec: its id, file name, path or a unique prefix
    #[arg(value_name = "ID", required_unless_present = "list")]
    name: Option<String>,
    /// Why; it is kept in the spec's trace
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// List the dropped specs with their reasons
    #[arg(long, conflicts_with_all = ["name", "reason"])]
    list: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ListOutput<'a> {
    dropped: Vec<Row<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    id: &'a SpecId,
    title: &'a str,
    path: &'a str,
    reason: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let Some(name) = &args.name else { return list(context) };
    let request = Request { reason: args.reason, ..Request::default() };
    let dropped = housekeeping::drop_spec(&context.factory()?, name, &request)?;
    context.console.result(&dropped, |page| describe(page, &dropped));
    context.console.next(match dropped.dependants.iter().find(|other| other.state != State::Archive) {
        Some(stuck) => format!("`{}` says how to mend that; then commit factory/", stuck.id.command("show")),
        None => "commit factory/".to_owned(),
    });
    Ok(Exit::Done)
}

fn describe(page: &mut Page, dropped: &Dropped) {
    page.labelled(GOOD, "dropped", format!("{}: {}", dropped.id, dropped.path));
    if let Some(branch) = &dropped.branch {
        page.line(format!("  its work stays on {branch}"));
    }
    if dropped.has_work_in_checkout {
        page.line("  what was changed for it in your checkout stays there");
    }
    if let Some(place) = &dropped.published_as {
        page.line(format!("  it was published as {place}; close or delete that, if you have not"));
    }
    for dependant in dropped.dependants.iter().filter(|other| other.state != State::Archive) {
        page.labelled(WARN, "  blocked", format!("{}, which depends on it", dependant.id));
    }
}

fn list(context: &Context) -> Result<Exit> {
    let queue = Queue::load(&context.project()?);
    let mut output = ListOutput { dropped: Vec::new() };
    for entry in queue.dropped() {
        let reason = queue.reason_for_dropping(entry);
        output.dropped.push(Row { id: &entry.spec.id, title: &entry.spec.title, path: &entry.path, reason });
    }
    context.console.result(&output, |page| {
        if output.dropped.is_empty() {
            page.line("no specs were dropped");
        }
        for row in &output.dropped {
            page.line(format!("{}  {}", row.id, row.title));
            page.styled_line(
                DIM,
                format!("  {}", text::one_line(row.reason.as_deref().unwrap_or("no reason is on record"))),
            );
        }
    });
    context.console.next("`loop-factory scan`");
    Ok(Exit::Done)
}
