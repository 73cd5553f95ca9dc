//! `completions` prints a shell's completion script.

use clap_complete::Shell;
use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::PLAIN;
use crate::base::error::{Exit, Result};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory completions zsh > ~/.zfunc/_loop-factory")]
pub struct Args {
    /// The shell
    shell: Shell,
}

#[derive(Serialize, JsonSchema)]
pub struct Output<'a> {
    script: &'a str,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut (context.command_line)(), "loop-factory", &mut script);
    let script = String::from_utf8_lossy(&script);
    context.console.result(&Output { script: &script }, |page| {
        page.as_code().put(PLAIN, &script);
    });
    Ok(Exit::Done)
}
