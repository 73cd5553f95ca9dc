//! The tracked records: a trace, run manifests and an acceptance for each spec.

mod acceptance;
mod effort;
mod event;
mod manifest;
mod publication;
mod run;
mod trace;
mod work;

pub use acceptance::{Acceptance, AcceptedRun, Rejection};
pub use effort::Effort;
pub use event::{Base, Event, Waiver};
pub use manifest::{Manifest, Status};
pub use publication::{Publication, Stage};
pub use run::{BRANCH_PREFIX, Candidate, LastRun, LoopRecord, Proof, RunOutcome, RunRecord};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use trace::Trace;
pub use work::{CandidateWork, Work};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::host::{clock, fs};

pub const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 * fs::MIB;

fn read_json<T: DeserializeOwned>(project: &Project, path: &str) -> Result<Option<T>, Finding> {
    let Some(text) = project.read_text(path, MAX_BYTES)? else { return Ok(None) };
    serde_json::from_str(&text.content).map(Some).map_err(|cause| {
        let damaged = || {
            Finding::error(Code::BadRecord, cause.line().max(1), format!("cannot read this record: {cause}"))
                .hint("restore it from git")
        };
        crate::spec::conflict_marker(&text.content).unwrap_or_else(damaged).at(path)
    })
}

pub fn to_json(record: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(record);
    json.map(|json| json + "\n").map_err(|cause| Error::failed(Code::Io, format!("cannot write a record: {cause}")))
}

/// Writes a record under a name that holds the time and that no other record has.
fn create_timed(project: &Project, path_for: impl Fn(&str) -> String, record: &impl Serialize) -> Result<ProjectPath> {
    let (time, json) = (clock::now_as("%Y-%m-%dT%H%M%SZ"), to_json(record)?);
    let mut serial = 0;
    loop {
        let path = path_for(&format!("{time}{serial:04}"));
        if fs::create(&project.path(&path), &json)? {
            return Ok(ProjectPath::new(path));
        }
        serial += 1;
    }
}
