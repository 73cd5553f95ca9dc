//! The log of a spec's latest run, in parts, for a board that follows it.

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::ids::RunId;
use crate::base::text;
use crate::config::project::Project;
use crate::run::Live;
use crate::run::status::log::Log;
use crate::run::status::store::RunStore;
use crate::spec::SpecId;
use crate::store::record::Trace;

const FIRST_PART_BYTES: u64 = 64 * 1024;
const MOST_PART_BYTES: u64 = 256 * 1024;

/// How far a run's log has been read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogPlace {
    pub run_id: RunId,
    pub offset: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct LogPart {
    /// Whole lines.
    pub text: String,
    /// Where the next part begins. `None` if the spec has had no run on this machine.
    pub next: Option<LogPlace>,
    /// Whether it replaces what was read before.
    pub is_new: bool,
    /// Whether it leaves out earlier lines.
    pub is_cut: bool,
    pub running: bool,
}

/// Reads what follows the place. With none, or one in an earlier run, it reads the end of the log.
pub fn log(project: &Project, id: &str, from: Option<&LogPlace>) -> Result<LogPart> {
    let nothing = LogPart { is_new: true, ..LogPart::default() };
    let Ok(id) = SpecId::parse(id) else { return Ok(nothing) };
    let trace = Trace::read(project, &id)?;
    let Some(run_id) = trace.events.iter().rev().find_map(|event| event.run_id.clone()) else { return Ok(nothing) };
    let folder = RunStore::of(project, &project.repository()?).folder(&run_id);
    if !folder.exists() {
        return Ok(nothing);
    }
    // Asked first, so that the run's last lines are read too.
    let running = Live::of(project, &id, &run_id).is_some();
    let known = from.filter(|place| place.run_id == run_id);
    let start = known.map_or_else(|| Log::length(&folder).saturating_sub(FIRST_PART_BYTES), |place| place.offset);
    let (lines, offset) = Log::read_from(&folder, start, MOST_PART_BYTES);
    let is_cut = known.is_none() && start > 0;
    let whole_lines = if is_cut { lines.split_once('\n').map_or("", |(_, rest)| rest) } else { &lines };
    Ok(LogPart {
        text: text::inert(whole_lines).into_owned(),
        next: Some(LogPlace { run_id, offset }),
        is_new: known.is_none(),
        is_cut,
        running,
    })
}
