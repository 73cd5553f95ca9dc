//! `backprop`

use super::Context;
use super::console::GOOD;
use super::flags::AgentName;
use crate::error::{Exit, Result};
use crate::text;

/// Write a prompt to bring specs and docs in line with what was built, without changing intent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory backprop add-login --agent claude")]
pub struct Args {
    /// The spec [default: those under way, and the ten latest accepted]
    #[arg(value_name = "ID")]
    name: Option<String>,
    #[command(flatten)]
    agent: AgentName,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    let result = factory.backprop(args.name.as_deref(), args.agent.resolve(&factory.settings)?.as_ref())?;
    let summary = format!("{}: {}", text::count(result.specs.len(), "spec"), result.prompt_path);
    context.console.result(&result, |page| _ = page.labelled(GOOD, "prompt for", summary));
    context.console.next("give the prompt to your agent, then `loop-factory check`");
    Ok(Exit::Done)
}
