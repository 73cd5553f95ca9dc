//! `watch`

use std::num::NonZeroUsize;

use super::console::DIM;
use super::context::until_a_signal;
use super::flags::Unattended;
use super::{Context, check};
use crate::base::error::{Exit, Result};
use crate::config::project;
use crate::factory::validate;
use crate::host::watch::Changes;
use crate::run::{NewWork, RunOptions, RunRequest, Selection};
use crate::spec::Need;
use crate::store::queue::Queue;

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
    let order = args.run.then(|| RunRequest { jobs: args.jobs, ..RunRequest::of(Selection::All, options) });
    until_a_signal(watch(order.as_ref(), context))
}

fn watch(order: Option<&RunRequest>, context: &Context) -> Result<Exit> {
    let (project, console) = (context.project()?, context.console);
    let (mut changes, mut new_work) = (Changes::below(&project.path(project::FACTORY))?, NewWork::default());
    loop {
        let queue = Queue::load_for(Need::Intent, &project);
        let report = validate::queue(&queue, None, false)?;
        console.result(&report, |page| check::describe(page, &report));
        // Settings that are being edited are among the findings, and no reason to stop.
        if let Some(order) = order
            && let Ok(factory) = context.factory()
            && new_work.has_new_work(&queue, order.options.stack)
        {
            let runs = super::run::report_on(&factory, order, context)?;
            if runs.was_cut_short() {
                return Ok(runs.exit());
            }
        }
        console.aside(|page| _ = page.put(DIM, "watching for changes").line(""));
        changes.wait(None)?;
    }
}
