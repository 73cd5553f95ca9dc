//! `hook`: answers one event from an agent's hook.

use std::io::Read;
use std::path::Path;

use super::{Context, console};
use crate::agent::BuiltIn;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::ui::hook;

const MAX_EVENT_BYTES: u64 = 64 << 20;

/// Answer an agent's hook event, read from stdin; `adapters install` sets this up
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory hook claude < event.json")]
pub struct Args {
    /// The agent that is calling
    host: BuiltIn,
}

/// Answers the event. To the agents, exit 2 means "block", so a failure here exits 1, and says nothing on stdout.
pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let written = match answer_stdin(args.host, &context.cwd) {
        Ok(Some(answer)) => console::print_json(answer.to_string()).is_ok(),
        Ok(None) => true,
        Err(error) => {
            console::Console { json: false }.complain(&error);
            false
        }
    };
    Ok(Exit::failed_unless(written))
}

fn answer_stdin(agent: BuiltIn, cwd: &Path) -> Result<Option<hook::Answer>> {
    let event =
        read_event().map_err(|cause| Error::failed(Code::BadEvent, format!("cannot read the event: {cause}")))?;
    hook::answer(agent, &event, cwd)
}

fn read_event() -> serde_json::Result<hook::Event> {
    let mut input = Vec::new();
    std::io::stdin().take(MAX_EVENT_BYTES).read_to_end(&mut input).map_err(serde_json::Error::io)?;
    serde_json::from_slice(&input)
}
