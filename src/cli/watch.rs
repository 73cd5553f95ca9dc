//! `watch`

use super::console::DIM;
use super::{Context, check};
use crate::error::{Exit, Result};
use crate::host::watch::Changes;
use crate::{project, validate};

/// Validate the queue again whenever a file in factory/ changes, until Ctrl-C
///
/// With --json it prints one document a line.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory watch")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let changes = Changes::below(&project.path(project::FACTORY))?;
    for () in std::iter::once(()).chain(changes) {
        let report = validate::queue(&project, None, false)?;
        context.console.result(&report, |page| check::describe(page, &report));
        context.console.aside(|page| _ = page.put(DIM, "watching for changes").line(""));
    }
    Ok(Exit::Done)
}
