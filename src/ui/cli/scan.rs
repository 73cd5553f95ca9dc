//! `scan` lists the specs.

use std::mem::ManuallyDrop;

use schemars::JsonSchema;
use serde::Serialize;

use super::console::{BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::{Context, outcome};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::Summary;
use crate::features::scan;
use crate::features::scan::Filter;
use crate::proof::rules::Flag;
use crate::run::status::advice;
use crate::spec::Need;
use crate::store::queue;
use crate::store::queue::{Queue, State};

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

pub const NONE_OPEN: &str = "no specs are open";

/// The most jobs that GitHub takes in one matrix.
const MAX_MATRIX_JOBS: usize = 256;

impl Args {
    pub fn wants_json(&self) -> bool {
        self.format != Format::Text
    }

    /// What an empty list means, since specs may exist that were not asked for.
    fn when_empty(&self) -> &'static str {
        if self.ready || self.grep.is_some() || !self.state.is_empty() {
            "no specs match"
        } else if self.all {
            "no specs"
        } else {
            NONE_OPEN
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct MatrixOutput<'a> {
    include: Vec<MatrixJob<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct MatrixJob<'a> {
    id: &'a str,
    agent: &'a str,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    // Freeing a large queue piece by piece is wasted time just before the process ends.
    let queue = ManuallyDrop::new(Queue::load_for(Need::Readiness, &context.project()?));
    let filter =
        Filter { with_archive: args.all, states: &args.state, only_ready: args.ready, text: args.grep.as_deref() };
    let summaries = ManuallyDrop::new(scan::select(&queue, &filter));
    if args.format == Format::Matrix {
        let default_agent = Settings::load(&queue.project)?.agent;
        context.console.result(&matrix(&summaries, &default_agent), |_| {});
    } else {
        context
            .console
            .result(&*summaries, |page| describe(page, &queue.project, &summaries, usize::MAX, args.when_empty()));
    }
    warn_of_unread(&queue, context);
    context.console.next(scan::next_step(&queue.project, &summaries));
    Ok(Exit::Done)
}

fn matrix<'a>(summaries: &[Summary<'a>], default_agent: &'a str) -> MatrixOutput<'a> {
    let jobs = summaries.iter().take(MAX_MATRIX_JOBS).map(|summary| MatrixJob {
        id: summary.id.as_str(),
        agent: if summary.agent == "any" { default_agent } else { summary.agent },
    });
    MatrixOutput { include: jobs.collect() }
}

/// Prints why any file in the queue is not among its specs, or is broken.
pub fn warn_of_unread(queue: &Queue, context: &Context) {
    let strays = queue::strays(&queue.project);
    let broken = queue.open().iter().filter_map(|entry| entry.spec.first_error());
    context.console.findings(broken.chain(queue.unreadable()).chain(&strays));
}

pub fn describe(
    page: &mut Page,
    project: &Project,
    summaries: &[Summary<'_>],
    rows_per_state: usize,
    when_empty: &str,
) {
    if summaries.is_empty() {
        page.line(when_empty);
    }
    let width = summaries.iter().map(|summary| summary.id.as_str().chars().count()).max().unwrap_or(0).min(40);
    for state in State::ALL {
        let rows: Vec<&Summary<'_>> = summaries.iter().filter(|summary| summary.state == state).collect();
        if !rows.is_empty() {
            page.styled_line(BOLD, format!("{state} ({})", rows.len()));
        }
        for summary in rows.iter().take(rows_per_state) {
            describe_row(page, project, summary, width);
        }
        if rows.len() > rows_per_state {
            page.styled_line(DIM, format!("  and {} more", rows.len() - rows_per_state));
        }
    }
}

fn describe_row(page: &mut Page, project: &Project, summary: &Summary<'_>, id_width: usize) {
    page.put(PLAIN, format!("  {:id_width$}  ", summary.id)).put(DIM, format!("{:6}  ", summary.risk));
    page.put(PLAIN, text::shorten(summary.title, 80));
    if summary.ready {
        page.put(GOOD, "  [ready]");
    } else if let Some(blocker) = summary.blockers.first() {
        page.put(WARN, format!("  [{}]", blocker.message));
    }
    if let Some(run) = &summary.run {
        let (style, outcome) = outcome::styled(advice::ending(project, summary).map(|(outcome, _)| outcome));
        page.put(style, format!("  [{outcome}]"));
        for kind in Flag::kinds(&run.candidate.flags) {
            page.put(WARN, format!(" [{kind}]"));
        }
    }
    for waiver in &summary.waivers {
        page.put(WARN, format!("  [waived: {}]", waiver.guard));
    }
    page.line("");
}
