//! `import`

use super::Context;
use super::console::{DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text::count;
use crate::features::import;
use crate::features::import::{Format, Imported};

/// Turn another tool's work into inbox specs, ungrilled; the source stays as it is
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory import openspec/changes/add-login\n  loop-factory import backlog prd.json \"#12\""
)]
pub struct Args {
    /// An OpenSpec change, a Spec Kit feature, a Backlog.md task, a Ralph prd.json, a markdown file, a folder of those,
    /// or a GitHub issue's number or URL
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// Read each source as this [default: by its look]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    from: Option<Format>,
    /// Say what would be imported, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (mut result, console) =
        (import::import(&context.factory()?, &args.sources, args.from, args.dry_run)?, context.console);
    let exit = Exit::gravest(result.errors.iter().map(|error| error.exit));
    let only_error = (result.imported.is_empty() && result.skipped.is_empty()).then(|| result.errors.pop()).flatten();
    result.errors.iter().for_each(|error| console.complain(error));
    only_error.map_or(Ok(()), Err)?;
    console.result(&result, |page| describe(page, &result, if args.dry_run { "would import" } else { "imported" }));
    console.next(match result.imported.first() {
        Some(_) if args.dry_run => "the same command without `--dry-run`".into(),
        Some(first) => format!("`{}`", first.id.command("grill")),
        None => "`loop-factory scan`".into(),
    });
    Ok(exit)
}

fn describe(page: &mut Page, result: &Imported, done: &str) {
    for filed in &result.imported {
        let after = if filed.depends_on.is_empty() {
            String::new()
        } else {
            format!(", after {}", filed.depends_on.join(", "))
        };
        let criteria = count(filed.criteria.len(), "criterion").replace("criterions", "criteria");
        page.labelled(GOOD, done, format!("{}: {} ({criteria}{after})", filed.id, filed.title));
        filed.unmapped.iter().for_each(|remark| _ = page.labelled(WARN, "  note:", remark));
    }
    result
        .skipped
        .iter()
        .for_each(|skipped| _ = page.labelled(DIM, "skipped", format!("{}: {}", skipped.source, skipped.reason)));
}
