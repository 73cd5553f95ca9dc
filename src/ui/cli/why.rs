//! `why`

use std::path::PathBuf;

use super::Context;
use super::console::{BOLD, DIM, WARN};
use crate::base::error::{Exit, Result};
use crate::base::paths::RepoPath;
use crate::features::drift;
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
        for reason in &why.specs {
            page.labelled(BOLD, &format!("{}:", reason.id), reason.title);
            let (day, files) = (reason.accepted_at.as_deref().unwrap_or_default(), &reason.files);
            let more = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            page.put(
                DIM,
                format!("  accepted on {day:.10}, with {}{more}", files.first().map_or("", RepoPath::as_str)),
            )
            .line("");
            reason.superseded_by.iter().for_each(|id| _ = page.labelled(WARN, "  superseded by", id.as_str()));
            reason.decisions.iter().for_each(|decision| _ = page.labelled(DIM, "  decided ", decision));
            reason.criteria.iter().for_each(|criterion| _ = page.labelled(DIM, "  promised", criterion));
        }
    });
    context.console.next(
        why.specs
            .first()
            .map_or("`loop-factory scan --all`".into(), |reason| format!("`{}`", reason.id.command("show"))),
    );
    Ok(Exit::Done)
}
