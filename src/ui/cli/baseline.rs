//! `baseline`

use serde_json::json;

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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let tests = run::record_known_failures(&context.factory()?, args.sandboxing.into(), &|_, progress| {
        console.step(&progress)
    })?;
    console.result(&json!({"path": project::KNOWN_FAILURES, "known_failures": tests}), |page| {
        page.labelled(
            GOOD,
            "recorded",
            format!("{} in {}", text::count(tests.len(), "known failure"), project::KNOWN_FAILURES),
        );
        tests.iter().for_each(|name| _ = page.line(format!("  {name}")));
    });
    console.next("`loop-factory run --all`");
    Ok(Exit::Done)
}
