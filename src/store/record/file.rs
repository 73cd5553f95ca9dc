//! Reads and writes a record as a JSON file.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::host::{clock, fs, mask};
use crate::spec;

/// The version of the format that records are written in.
pub const VERSION: u32 = 1;
pub const MAX_BYTES: u64 = 64 * fs::MIB;

/// Reads a record. `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(project: &Project, path: &str) -> Result<Option<T>, Finding> {
    let Some(text) = project.read_text(path, MAX_BYTES)? else { return Ok(None) };
    match serde_json::from_str(&text.content) {
        Ok(record) => Ok(Some(record)),
        Err(cause) => Err(spec::conflict_marker(&text.content).unwrap_or_else(|| damaged(&cause)).at(path)),
    }
}

fn damaged(cause: &serde_json::Error) -> Finding {
    Finding::error(Code::BadRecord, cause.line().max(1), format!("cannot read this record: {cause}"))
        .hint("restore it from git")
}

/// The text that a record is stored as: masked and indented, with a closing newline.
pub fn to_json(record: &impl Serialize) -> Result<String> {
    match serde_json::to_string_pretty(record) {
        Ok(json) => Ok(mask::record(json) + "\n"),
        Err(cause) => Err(Error::failed(Code::Io, format!("cannot write a record: {cause}"))),
    }
}

/// Writes a record under a name that holds the time and that no other record has.
pub fn create_timed(
    project: &Project,
    path_for: impl Fn(&str) -> String,
    record: &impl Serialize,
) -> Result<ProjectPath> {
    let time = clock::now_as("%Y-%m-%dT%H%M%SZ");
    let json = to_json(record)?;
    let mut serial = 0;
    loop {
        let path = path_for(&format!("{time}{serial:04}"));
        if fs::create(&project.path(&path), &json)? {
            return Ok(ProjectPath::new(path));
        }
        serial += 1;
    }
}
