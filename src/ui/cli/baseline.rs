//! `baseline` records the tests that fail already.

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::GOOD;
use super::flags::Sandboxing;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::config::project;
use crate::run;

/// Record the tests that fail on HEAD, so that only new failures count (humans only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory baseline")]
pub struct Args {
    #[command(flatten)]
    sandboxing: Sandboxing,
}

#[derive(Serialize, JsonSchema)]
pub struct Output<'a> {
    path: &'a str,
    known_failures: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let factory = context.factory()?;
    let tests = run::record_known_failures(&factory, args.sandboxing.into(), &|_, progress| console.step(&progress))?;
    let output = Output { path: project::KNOWN_FAILURES, known_failures: tests.into_iter().collect() };
    console.result(&output, |page| {
        let failures = text::count(output.known_failures.len(), "known failure");
        page.labelled(GOOD, "recorded", format!("{failures} in {}", output.path));
        for name in &output.known_failures {
            page.line(format!("  {name}"));
        }
    });
    console.next("`loop-factory run --all`");
    Ok(Exit::Done)
}
