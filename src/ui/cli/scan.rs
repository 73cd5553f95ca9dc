//! `scan`

use std::mem::ManuallyDrop;

use serde_json::json;

use super::Context;
use super::console::{BOLD, DIM, GOOD, PLAIN, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::config::settings::Settings;
use crate::factory::Summary;
use crate::proof::rules::Flag;
use crate::spec::Need;
use crate::store::queue;
use crate::store::queue::{Entry, Queue, State};

/// List the specs in dispatch order, and say why any is not ready
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory scan --ready")]
pub struct Args {
    /// Include the archive
    #[arg(long)]
    all: bool,
    /// Only specs in this folder; repeat for more
    #[arg(long, ignore_case = true)]
    state: Vec<State>,
    /// Only specs that can be dispatched now
    #[arg(long)]
    ready: bool,
    /// Only specs whose file name or text holds this, in any letter case
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
    /// `matrix` prints the first 256 as a GitHub Actions matrix
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Matrix,
}

/// GitHub's limit.
const MAX_MATRIX_JOBS: usize = 256;

impl Args {
    pub fn wants_json(&self) -> bool {
        self.format != Format::Text
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    // Freeing a large queue piece by piece is wasted time just before the process ends.
    let queue = ManuallyDrop::new(Queue::load_for(Need::Readiness, &context.project()?));
    let archived = if args.all || args.state.contains(&State::Archive) { queue.archived() } else { &[] };
    let needle = args.grep.as_deref().map(str::to_lowercase);
    let mentions = |entry: &Entry, needle: &String| {
        entry.file_name().to_lowercase().contains(needle)
            || entry.text(&queue.project).is_ok_and(|text| text.content.to_lowercase().contains(needle))
    };
    let wanted = |entry: &Entry| {
        (args.state.is_empty() || args.state.contains(&entry.state))
            && needle.iter().all(|needle| mentions(entry, needle))
    };
    let entries: Vec<&Entry> = queue.in_dispatch_order().chain(archived).filter(|entry| wanted(entry)).collect();
    let mut summaries = ManuallyDrop::new(queue::map_all(&entries, |entry| Summary::of(entry, &queue)));
    summaries.retain(|summary| summary.ready || !args.ready);

    if args.format == Format::Matrix {
        let usual = Settings::load(&queue.project)?.agent;
        let job = |summary: &Summary<'_>| json!({"id": summary.id, "agent": if summary.agent == "any" { &usual } else { summary.agent }});
        context
            .console
            .result(&json!({"include": summaries.iter().take(MAX_MATRIX_JOBS).map(job).collect::<Vec<_>>()}), |_| {});
    } else {
        context.console.result(&*summaries, |page| describe(page, &summaries, usize::MAX));
    }
    warn_of_unread(&queue, context);
    context.console.next(next_step(&summaries));
    Ok(Exit::Done)
}

pub fn warn_of_unread(queue: &Queue, context: &Context) {
    let strays = queue::strays(&queue.project);
    let broken = queue.open().iter().filter_map(|entry| entry.spec.first_error());
    context.console.findings(broken.chain(queue.unreadable()).chain(&strays));
}

/// Finishing work comes before starting more.
pub fn next_step(summaries: &[Summary<'_>]) -> String {
    let urgency = |summary: &&Summary<'_>| match summary.state {
        State::Review => 0,
        State::Active => 1,
        _ if summary.ready => 2,
        _ if summary.blocked_by.is_empty() => 3,
        _ => 4,
    };
    let most_urgent = summaries.iter().filter(|summary| summary.state != State::Archive).min_by_key(urgency);
    most_urgent.map_or("`loop-factory new \"What should change\"`".into(), Summary::next_step)
}

pub fn describe(page: &mut Page, summaries: &[Summary<'_>], rows_per_state: usize) {
    if summaries.is_empty() {
        page.line("no specs");
    }
    let width = summaries.iter().map(|summary| summary.id.as_str().chars().count()).max().unwrap_or(0).min(40);
    for state in State::ALL {
        let rows: Vec<&Summary<'_>> = summaries.iter().filter(|summary| summary.state == state).collect();
        if !rows.is_empty() {
            page.put(BOLD, format!("{state} ({})", rows.len())).line("");
        }
        for summary in rows.iter().take(rows_per_state) {
            page.put(PLAIN, format!("  {:width$}  ", summary.id)).put(DIM, format!("{:6}  ", summary.risk));
            page.put(PLAIN, text::shorten(summary.title, 80));
            if summary.ready {
                page.put(GOOD, "  [ready]");
            } else if let Some(blocker) = summary.blockers.first() {
                page.put(WARN, format!("  [{}]", blocker.message));
            }
            if let Some(run) = &summary.run {
                let (style, outcome) = super::outcome::styled(run.outcome);
                page.put(style, format!("  [{outcome}]"));
                Flag::kinds(&run.candidate.flags).iter().for_each(|kind| _ = page.put(WARN, format!(" [{kind}]")));
            }
            for waiver in &summary.waivers {
                page.put(WARN, format!("  [waived: {}]", waiver.guard));
            }
            page.line("");
        }
        if rows.len() > rows_per_state {
            page.put(DIM, format!("  and {} more", rows.len() - rows_per_state)).line("");
        }
    }
}
