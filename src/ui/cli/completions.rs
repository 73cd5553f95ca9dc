//! `completions`

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::console::PLAIN;
use super::{Cli, Context};
use crate::base::error::{Exit, Result};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory completions zsh > ~/.zfunc/_loop-factory")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "loop-factory", &mut script);
    let script = String::from_utf8_lossy(&script);
    context.console.result(&json!({"script": script}), |page| _ = page.put(PLAIN, &script));
    Ok(Exit::Done)
}
