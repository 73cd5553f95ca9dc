//! `import` turns another tool's work into specs.

use super::Context;
use super::console::{DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text::count;
use crate::features::import;
use crate::features::import::{Format, Imported};

/// Turn another tool's work into inbox specs, ungrilled; the source stays as it is
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory import openspec/changes/add-login\n  loop-factory import .kiro prd.json \"#12\""
)]
pub struct Args {
    /// An OpenSpec change, a Spec Kit feature, a Kiro spec, a Backlog.md task, Task Master's tasks.json, Beads'
    /// issues.jsonl, a Ralph prd.json, a markdown file, a folder of those, or a GitHub issue's number or URL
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
    let console = context.console;
    let mut result = import::import(&context.factory()?, &args.sources, args.from, args.dry_run)?;
    let exit = Exit::gravest(result.errors.iter().map(|error| error.exit));
    let has_only_errors = result.imported.is_empty() && result.skipped.is_empty();
    let final_error = if has_only_errors { result.errors.pop() } else { None };
    for error in &result.errors {
        console.complain(error);
    }
    if let Some(error) = final_error {
        return Err(error);
    }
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
        for remark in &filed.unmapped {
            page.labelled(WARN, "  note:", remark);
        }
    }
    for skipped in &result.skipped {
        page.labelled(DIM, "skipped", format!("{}: {}", skipped.source, skipped.reason));
    }
}
