//! `try`

use std::ffi::OsString;
use std::io::{IsTerminal, stdin, stdout};

use serde_json::json;

use super::Context;
use super::console::{GOOD, PLAIN};
use super::flags::{Sandboxing, SpecName};
use crate::base::error::{Exit, Result};
use crate::host::{env, process};
use crate::run;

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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let trial = run::open_for_trial(&context.factory()?, &args.spec.name, args.sandboxing.into(), &|_, progress| {
        console.step(&progress)
    })?;
    if trial.edited {
        console.warn("it holds edits of yours that are not part of the candidate yet");
    }
    let mut command = args.command;
    if command.is_empty() && stdin().is_terminal() && stdout().is_terminal() && !console.json {
        console.aside(|page| {
            _ = page.labelled(GOOD, "opened", format!("{} in {}; `exit` comes back", trial.id, trial.path.display()))
        });
        command.push(env::var("SHELL").unwrap_or("/bin/sh".into()).into());
    }
    let code = (!command.is_empty())
        .then(|| process::attend(&command, &trial.path, &trial.variables, console.json))
        .transpose()?;
    let mut document = json!(trial);
    document["exit_code"] = json!(code);
    console.result(&document, |page| {
        code.is_none().then(|| page.put(PLAIN, trial.path.to_string_lossy()).line("")).map_or((), drop)
    });
    console.next(format!(
        "`{}` if you edited it, else `{}`",
        trial.id.command("verify"),
        trial.id.command("archive --accepted")
    ));
    Ok(Exit::failed_unless(code.is_none_or(|code| code == 0)))
}
