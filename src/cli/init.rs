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
            Some(command) => format!("test command: {command}"),
            None => "no test command was found, so the grill will ask each spec for its check".into(),
        });
    });
    context.console.next("`loop-factory new \"What should change\"`");
    Ok(Exit::Done)
}
