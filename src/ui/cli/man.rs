//! `man` writes the man pages.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::GOOD;
use crate::base::error::{Exit, Result};
use crate::host::fs;

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder to write them to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Output<'a> {
    path: &'a str,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let folder = context.cwd.join(&args.folder);
    fs::make_dir(&folder)?;
    let mut command_line = (context.command_line)();
    command_line.build();
    clap_mangen::generate_to(command_line, &folder).map_err(|cause| fs::failure("write to", &folder, &cause))?;
    let path = folder.to_string_lossy();
    context.console.result(&Output { path: &path }, |page| {
        page.labelled(GOOD, "wrote", &path);
    });
    Ok(Exit::Done)
}
