//! The runs that the breaker has watched in one folder: how each stands, and who may let a halted one go on.

use std::path::Path;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::breaker::{Caller, History, Status};
use crate::engine::Actor;

const MOST_LISTED: u32 = 20;

/// Says how one run stands. A run of which no step was seen does not exist.
pub fn status(history: &History, run: &str) -> Result<Status> {
    let status = history.status(Caller::LOCAL, run)?;
    if status.steps > 0 { Ok(status) } else { Err(no_such_run(run)) }
}

/// Lists the halted runs and the latest ones.
pub fn latest(history: &History) -> Result<Vec<Status>> {
    let names = history.run_names(Caller::LOCAL, MOST_LISTED)?;
    names.iter().map(|name| history.status(Caller::LOCAL, name)).collect()
}

/// Lets a halted run go on. An agent is refused, before the history is opened.
pub fn lift_halt(actor: Actor, folder: &Path, keep_days: u32, run: &str) -> Result<()> {
    if actor == Actor::AiAgent {
        return Err(Error::refused(Code::Actor, "an agent cannot lift a halt")
            .hint("ask a person to run it in their own terminal"));
    }
    let was_known = History::open(folder, keep_days)?.reset(run)?;
    if was_known { Ok(()) } else { Err(no_such_run(run)) }
}

fn no_such_run(run: &str) -> Error {
    Error::usage(Code::NoSuchRun, format!("there is no run `{run}`")).hint("see `loop-factory breaker status`")
}
