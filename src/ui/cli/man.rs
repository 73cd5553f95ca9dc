//! `man`

use std::path::PathBuf;

use serde_json::json;

use super::console::GOOD;
use super::{Cli, Context};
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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let folder = context.cwd.join(&args.folder);
    fs::make_dir(&folder)?;
    clap_mangen::generate_to(Cli::built(), &folder).map_err(|cause| fs::failure("write to", &folder, &cause))?;
    context.console.result(&json!({"path": folder}), |page| _ = page.labelled(GOOD, "wrote", folder.to_string_lossy()));
    Ok(Exit::Done)
}
