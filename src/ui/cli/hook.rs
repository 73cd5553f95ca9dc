//! `hook`

use std::io::{Read, Write};

use super::Context;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::ui::hook;
use crate::ui::hook::Host;

const MAX_EVENT_BYTES: u64 = 64 << 20;

/// Answer an agent's hook event, read from stdin; `adapters install` sets this up
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory hook claude < event.json")]
pub struct Args {
    /// The agent that is calling
    host: Host,
}

/// To the agents, exit 2 means "block", so a failure here exits 1, and says nothing on stdout.
pub fn run(Args { host }: Args, Context { cwd, .. }: &Context) -> Result<Exit> {
    let answered = || {
        let mut input = Vec::new();
        let read = std::io::stdin().take(MAX_EVENT_BYTES).read_to_end(&mut input).map_err(serde_json::Error::io);
        let event = read.and_then(|_| serde_json::from_slice(&input));
        hook::answer(
            host,
            &event.map_err(|cause| Error::failed(Code::BadEvent, format!("cannot read the event: {cause}")))?,
            cwd,
        )
    };
    let written = match answered() {
        Ok(answer) => answer.map_or(Ok(()), |answer| writeln!(std::io::stdout(), "{answer}")).is_ok(),
        Err(error) => {
            super::console::Console { json: false }.complain(&error);
            false
        }
    };
    Ok(Exit::failed_unless(written))
}
