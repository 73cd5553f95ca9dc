//! `approve` freezes a candidate's tests.

use super::Context;
use super::console::GOOD;
use super::flags::{Sandboxing, SpecName};
use super::progress::ProgressDisplay;
use crate::base::error::{Exit, Result};
use crate::run::status::advice;
use crate::run::{self, Hearing, Observer, Progress};

/// Take a candidate's tests for your own; no agent can then change them (humans only)
///
/// Read them first with `show` and `diff`. What you have edited in `try` is taken in.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory run add-login --tests-first\n  loop-factory approve add-login")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let display = ProgressDisplay::new(context.console);
    // That the tests still wait, once their edits are taken in, is no news here.
    let observe: Observer<'_> = &|id, progress| {
        if !matches!(progress, Progress::Ended(_)) {
            display.show(id, progress);
        }
    };
    let hearing = Hearing { isolation: args.sandboxing.into(), observe };
    let factory = context.factory()?;
    let approved = run::approve(&factory, &args.spec.name, None, hearing);
    drop(display);
    let approved = approved?;
    context.console.result(&approved, |page| {
        page.labelled(GOOD, "approved", format!("the tests of {}", approved.id));
        for path in &approved.tests {
            page.line(format!("  {path}"));
        }
    });
    let way_on = advice::after_decision(&factory.project, &approved.id);
    context.console.next(way_on.unwrap_or_else(|| format!("`{}`", approved.id.command("run"))));
    Ok(Exit::Done)
}
