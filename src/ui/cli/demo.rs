//! `demo` plays the demo.

use super::Context;
use super::console::{ACCENT, BOLD, GOOD};
use crate::base::error::{Exit, Result};
use crate::features::demo;
use crate::features::demo::DemoProgress;

/// Take one spec down the whole line in a temporary repository, with a scripted agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory demo")]
pub struct Args {
    /// Keep the repository, to look around in
    #[arg(long)]
    keep: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let played = demo::play(args.keep, &mut |progress| {
        console.stream(|page| match progress {
            DemoProgress::Step(step) => {
                page.line("").styled_line(BOLD, step.say.trim()).labelled(ACCENT, "$", step.run.trim());
            }
            DemoProgress::Output(line) if line.starts_with("next:") => {}
            DemoProgress::Output(line) => {
                page.line(format!("  {line}"));
            }
        });
    })?;
    console.result(&played, |page| {
        page.line("").labelled(GOOD, "demo passed:", "the false \"done\" was caught, and the true one is archived");
        if let Some(path) = &played.path {
            page.line(format!("the repository is in {}", path.display()));
        }
    });
    console.next("`loop-factory init`, in a repository of your own");
    Ok(Exit::Done)
}
