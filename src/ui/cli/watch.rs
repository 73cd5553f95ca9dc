//! `watch` validates the queue, and may run specs, as files change.

use std::num::NonZeroUsize;

use super::console::DIM;
use super::context::until_a_signal;
use super::flags::Unattended;
use super::run::run_and_report;
use super::{Context, check};
use crate::base::error::{Exit, Result};
use crate::features::watch::{AutoRun, WatchProgress, watch};
use crate::run::{RunOptions, RunRequest, Selection};

/// Validate the queue again whenever a file in factory/ changes, until Ctrl-C
///
/// With --json it prints one document a line.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory watch\n  loop-factory watch --run --jobs 2")]
pub struct Args {
    /// Also run specs as they become ready or are sent back; it stops where `run --all` would, as on a login error
    #[arg(long)]
    run: bool,
    /// How many specs to work on at once
    #[arg(long, short, value_name = "N", default_value = "1", requires = "run")]
    jobs: NonZeroUsize,
    /// Commit each candidate that is proven, unflagged and low-risk
    #[arg(long, requires = "run")]
    accept: bool,
    /// Start each spec from the green candidates of those that it depends on
    #[arg(long, requires = "run")]
    stack: bool,
    #[command(flatten)]
    unattended: Unattended,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let options = RunOptions { accept: args.accept, stack: args.stack, ..args.unattended.options() };
    let auto_run = AutoRun {
        request: RunRequest { jobs: args.jobs, ..RunRequest::of(Selection::All, options) },
        open_factory: &|| context.factory(),
        run: &|factory, request| run_and_report(factory, request, context),
    };
    let console = context.console;
    until_a_signal(watch(&context.project()?, args.run.then_some(&auto_run), &|progress| match progress {
        WatchProgress::Validated(report) => console.result(report, |page| check::describe(page, report)),
        WatchProgress::Waiting => console.on_stderr(|page| {
            page.styled_line(DIM, "watching for changes");
        }),
    }))
}
