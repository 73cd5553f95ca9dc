//! `try` opens a candidate for a person to try.

use std::ffi::OsString;
use std::io::{IsTerminal, stdin, stdout};

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::GOOD;
use super::flags::{Sandboxing, SpecName};
use crate::base::error::{Exit, Result};
use crate::host::{env, process};
use crate::run;
use crate::run::Trial;

/// Open a candidate, set up and ready to run; `verify` takes in what you edit there
///
/// Your command or shell runs with your own rights, outside the sandbox.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory try add-login\n  loop-factory try add-login -- npm start")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    /// What to run there [default: your shell; with no terminal, the folder's path is printed]
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

#[derive(Serialize, JsonSchema)]
pub struct Output<'a> {
    #[serde(flatten)]
    trial: &'a Trial,
    exit_code: Option<i32>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let trial = run::open_for_trial(&context.factory()?, &args.spec.name, args.sandboxing.into(), &|_, progress| {
        console.step(&progress)
    })?;
    if trial.edited {
        console.warn("it holds edits of yours that are not part of the candidate yet");
    }
    if trial.outdated {
        console.warn("the candidate has moved on, and the folder follows once it is neither edited nor in use");
    }
    for kept in &trial.kept {
        console.warn(kept);
    }
    let mut command = args.command;
    if command.is_empty() && stdin().is_terminal() && stdout().is_terminal() && !console.json {
        console.note(GOOD, "opened", format!("{} in {}; `exit` comes back", trial.id, trial.path.display()));
        command.push(env::var("SHELL").unwrap_or("/bin/sh".into()).into());
    }
    let exit_code = if command.is_empty() {
        None
    } else {
        Some(process::attend(&command, &trial.path, &trial.variables, console.json)?)
    };
    console.result(&Output { trial: &trial, exit_code }, |page| {
        if exit_code.is_none() {
            page.line(trial.path.to_string_lossy());
        }
    });
    let [approve, verify, accept] = ["approve", "verify", "archive --accepted"].map(|words| trial.id.command(words));
    console.next(if trial.has_only_tests {
        format!("`{approve}`, which takes in what you edited")
    } else if trial.was_green {
        format!("`{verify}` if you edited it, else `{accept}`")
    } else {
        format!("`{verify}`, once you have mended it")
    });
    Ok(Exit::failed_unless(exit_code.is_none_or(|code| code == 0)))
}
