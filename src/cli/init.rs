//! `init`

use super::Context;
use super::console::{DIM, GOOD};
use crate::error::{Exit, Result};

/// Make factory/ in this folder; it never overwrites, and is safe to repeat
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory init")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let result = crate::factory::init(&context.cwd)?;
    context.console.result(&result, |page| {
        for (style, label, paths) in [(GOOD, "created", &result.created), (DIM, "kept   ", &result.kept)] {
            for path in paths {
                page.labelled(style, label, path);
            }
        }
        page.line(match &result.test_command {
            Some(command) => format!("test command: {command} (a regression check for every spec)"),
            None => "no test command was found; add yours as `regression` in factory/factory.toml".into(),
        });
        result.setup_command.iter().for_each(|command| _ = page.line(format!("set-up command: {command}")));
    });
    context.console.next("`loop-factory new \"What should change\"`");
    Ok(Exit::Done)
}
