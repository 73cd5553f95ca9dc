//! `why` shows the accepted specs behind a file.

use std::path::PathBuf;

use super::Context;
use super::console::{BOLD, DIM, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::paths::RepoPath;
use crate::features::drift;
use crate::features::drift::Why;
use crate::store::queue::Queue;

/// Show the accepted specs behind a file, and what was decided in them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory why src/login.rs")]
pub struct Args {
    /// A file or a folder; renames are followed
    path: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let queue = Queue::load(&context.project()?);
    let why = drift::why(&queue, &context.cwd.join(&args.path))?;
    context.console.result(&why, |page| {
        if why.specs.is_empty() {
            page.line(format!("no accepted spec changed {}", args.path.display()));
        }
        describe(page, &why);
    });
    context.console.next(match why.specs.first() {
        Some(reason) => format!("`{}`", reason.id.command("show")),
        None => "`loop-factory scan --all`".into(),
    });
    Ok(Exit::Done)
}

fn describe(page: &mut Page, why: &Why<'_>) {
    for reason in &why.specs {
        page.labelled(BOLD, &format!("{}:", reason.id), reason.title);
        let day = reason.accepted_at.as_deref().unwrap_or_default();
        let files = &reason.files;
        let first = files.first().map_or("", RepoPath::as_str);
        let more = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
        page.styled_line(DIM, format!("  accepted on {day:.10}, with {first}{more}"));
        for id in &reason.superseded_by {
            page.labelled(WARN, "  superseded by", id.as_str());
        }
        for decision in &reason.decisions {
            page.labelled(DIM, "  decided ", decision);
        }
        for criterion in reason.criteria {
            page.labelled(DIM, "  promised", criterion);
        }
    }
}
