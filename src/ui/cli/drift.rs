//! `drift` lists the accepted specs whose files have changed.

use super::Context;
use super::console::{BAD, DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::text::count;
use crate::features::drift;
use crate::features::drift::{Drift, Drifted, Question, RecheckStatus};
use crate::store::queue::Queue;

/// List the archived specs whose files have changed since acceptance, and by which commits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory drift --verify --base origin/main")]
pub struct Args {
    /// Run their checks again in this checkout, each distinct command once; exit 1 if a promise is broken
    #[arg(long)]
    verify: bool,
    /// Only what has changed since HEAD left this git revision
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Every standing promise, drifted or not
    #[arg(long, conflicts_with = "base")]
    all: bool,
    /// Every commit that changed a spec's files [default: at most ten for each spec]
    #[arg(long)]
    all_commits: bool,
}

const MOST_FILES: usize = 8;

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let queue = Queue::load(&context.project()?);
    let console = context.console;
    let question = Question { base: args.base.as_deref(), undrifted_too: args.all, all_commits: args.all_commits };
    let mut drift = drift::drift(&queue, &question)?;
    if args.verify {
        drift::recheck(&context.factory()?, &mut drift, &mut |check| console.running(&check.run))?;
    }
    console.result(&drift, |page| describe(page, &drift));
    console.findings(&drift.findings);
    console.next(match drift.specs.iter().find(|drifted| drifted.promise == Some(RecheckStatus::Broken)) {
        Some(broken) => format!(
            "mend the code, or retire the promise with `loop-factory new TITLE --supersedes {}`",
            text::shell_word(broken.id.as_str())
        ),
        None if drift.specs.is_empty() => "`loop-factory scan`".into(),
        None if args.verify => "`loop-factory backprop`".into(),
        None => "the same command with `--verify`".into(),
    });
    Ok(Exit::failed_unless(drift.ok))
}

fn describe(page: &mut Page, drift: &Drift<'_>) {
    for drifted in &drift.specs {
        describe_one(page, drifted);
    }
    let drifted = drift.specs.iter().filter(|drifted| !drifted.files.is_empty()).count();
    let broken = drift.specs.iter().filter(|drifted| drifted.promise == Some(RecheckStatus::Broken)).count();
    let mut summary = format!("{}: {drifted} drifted", count(drift.standing, "standing promise"));
    for (number, what) in
        [(broken, "broken"), (drift.superseded, "superseded"), (drift.unrecorded, "with no record of their files")]
    {
        if number > 0 {
            summary += &format!(", {number} {what}");
        }
    }
    page.line(summary);
}

fn describe_one(page: &mut Page, drifted: &Drifted<'_>) {
    let (style, label) = match drifted.promise {
        Some(RecheckStatus::Broken) => (BAD, "broken"),
        Some(RecheckStatus::Kept) => (GOOD, "kept"),
        Some(RecheckStatus::Unchecked) => (WARN, "unchecked"),
        None if drifted.files.is_empty() => (DIM, "unchanged"),
        None => (WARN, "drifted"),
    };
    page.labelled(style, label, format!("{}: {}", drifted.id, drifted.title));
    for file in drifted.files.iter().take(MOST_FILES) {
        let old_name =
            if file.path == file.accepted_as { String::new() } else { format!(" (was {})", file.accepted_as) };
        page.labelled(DIM, &format!("  {:10}", text::name_of(&file.change)), format!("{}{old_name}", file.path));
    }
    for commit in drifted.commits.iter().rev() {
        page.labelled(
            DIM,
            &format!("  {:.10}", commit.id),
            format!("{} ({}, {:.10})", commit.subject, commit.author, commit.date),
        );
    }
    let unshown = drifted.files.len().saturating_sub(MOST_FILES);
    if drifted.uncommitted {
        page.styled_line(DIM, "  not all of it is committed");
    }
    if unshown > 0 {
        page.styled_line(DIM, format!("  and {}, which --json lists", count(unshown, "more file")));
    }
    if drifted.commits_truncated {
        page.styled_line(DIM, "  and more commits, which --all-commits lists");
    }
    for receipt in drifted.receipts.iter().filter(|receipt| !receipt.passed()) {
        page.line(receipt.report(12));
    }
}
