//! The accepted specs behind a file or a folder, and what was decided in them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::present::Present;
use super::promise;
use super::promise::Promise;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::RepoPath;
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::queue::Queue;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Why<'q> {
    /// The path that was asked about, from the top of the repository.
    pub path: String,
    /// The specs that changed it, the latest accepted first.
    pub specs: Vec<Reason<'q>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reason<'q> {
    pub id: &'q SpecId,
    pub title: &'q str,
    pub path: &'q str,
    pub accepted_at: Option<String>,
    /// The files of it that the spec changed, as they were named then.
    pub files: Vec<RepoPath>,
    pub decisions: Vec<&'q str>,
    pub criteria: &'q [String],
    pub superseded_by: Vec<&'q SpecId>,
}

/// Finds the accepted specs that changed a file, or anything in a folder. It need not exist any more.
pub fn why<'q>(queue: &'q Queue, typed: &Path) -> Result<Why<'q>> {
    let repository = queue.project.repository()?;
    let folder = repository.prefix_of(&inside(&repository.root, typed)?);
    let (promises, _) = promise::all(queue);
    let present = Present::of(&queue.project, &repository, &promises)?;
    let path = folder.as_str().trim_end_matches('/').to_owned();
    let is_meant = |name: &RepoPath| name.as_str() == path || folder.strip(name).is_some();

    let mut specs = Vec::new();
    for promise in promises {
        let recorded_at = present.recorded_at(&promise);
        let Promise { entry, accepted_at, changes: Some(changes), superseded_by } = promise else { continue };
        let names = changes.into_iter().map(|change| change.path);
        let files: Vec<RepoPath> =
            names.filter(|then| is_meant(then) || is_meant(present.lineage.present_name(then, recorded_at))).collect();
        if files.is_empty() {
            continue;
        }
        let spec = &entry.spec;
        specs.push(Reason {
            id: &spec.id,
            title: &spec.title,
            path: &entry.path,
            accepted_at,
            files,
            decisions: spec.gate.settled().collect(),
            criteria: &spec.criteria,
            superseded_by,
        });
    }
    Ok(Why { path, specs })
}

/// The path as one below the root: as it was typed, or else with the links to its folder followed.
fn inside(root: &Path, typed: &Path) -> Result<PathBuf> {
    let whole = fs::without_dots(typed);
    if whole.starts_with(root) {
        return Ok(whole);
    }
    match in_real_folder(&whole) {
        Some(real) if real.starts_with(root) => Ok(real),
        _ => Err(Error::usage(Code::NoSuchPath, format!("{} is outside the repository", whole.display()))
            .hint("name a file in it")),
    }
}

fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(fs::canonical(path.parent()?).ok()?.join(path.file_name()?))
}
