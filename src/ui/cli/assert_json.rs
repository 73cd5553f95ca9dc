//! `assert-json` checks the keys and values of a JSON file.

use std::path::PathBuf;

use super::Context;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::features::loopwright::JsonDemands;
use crate::host::fs;

/// Fail unless a file is a JSON object with these keys; a `json-artifact.v1` check runs this
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  loop-factory assert-json report.json --has version")]
pub struct Args {
    /// The file
    file: PathBuf,
    /// A key that it must have
    #[arg(long, value_name = "KEY")]
    has: Vec<String>,
    /// A value that it must have
    #[arg(long, value_name = "KEY=VALUE")]
    equals: Vec<String>,
}

pub fn run(Args { file, has, equals }: Args, context: &Context) -> Result<Exit> {
    let text =
        fs::read_text(&context.cwd.join(&file), 16 * fs::MIB).map_err(|fault| fault.at(&file.to_string_lossy()))?;
    let judged = match text {
        Some(text) => JsonDemands { has, equals }.judge(&text.content),
        None => Err(Error::failed(Code::Unmet, "it does not exist").hint("write the file")),
    };
    judged.map_err(|error| Error { message: format!("{}: {error}", file.display()), ..error })?;
    Ok(Exit::Done)
}
