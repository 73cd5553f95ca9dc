//! The accepted specs behind a file or a folder, and what was decided in them.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::promise::Promise;
use super::{Present, promise};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::RepoPath;
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::queue::Queue;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Why<'q> {
    /// From the top of the repository.
    pub path: String,
    /// The latest accepted first.
    pub specs: Vec<Reason<'q>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reason<'q> {
    pub id: &'q SpecId,
    pub title: &'q str,
    pub path: &'q str,
    pub accepted_at: Option<String>,
    /// As they were named then.
    pub files: Vec<RepoPath>,
    pub decisions: Vec<&'q str>,
    pub criteria: &'q [String],
    pub superseded_by: Vec<&'q SpecId>,
}

/// The file need not exist any more.
pub fn why<'q>(queue: &'q Queue, typed: &Path) -> Result<Why<'q>> {
    let repository = queue.project.repository()?;
    let whole = fs::without_dots(typed);
    let real = || Some(fs::canonical(whole.parent()?).ok()?.join(whole.file_name()?));
    let inside = [Some(whole.clone()), real()].into_iter().flatten().find(|path| path.starts_with(&repository.root));
    let inside = inside.ok_or_else(|| {
        Error::usage(Code::NoSuchPath, format!("{} is outside the repository", whole.display()))
            .hint("name a file in it")
    })?;
    let (folder, present) = (repository.prefix_of(&inside), Present::of(&queue.project, &repository)?);
    let path = folder.as_str().trim_end_matches('/').to_owned();
    let is_meant = |name: &RepoPath| name.as_str() == path || folder.strip(name).is_some();
    let reason = |promise: Promise<'q>| {
        let recorded_at = present.recorded_at(&promise);
        let Promise { entry, accepted_at, changes, superseded_by } = promise;
        let names = changes?.into_iter().map(|change| change.path);
        let files: Vec<RepoPath> =
            names.filter(|then| is_meant(then) || is_meant(present.lineage.present_name(then, recorded_at))).collect();
        let spec = &entry.spec;
        (!files.is_empty()).then(|| Reason {
            id: &spec.id,
            title: &spec.title,
            path: &entry.path,
            accepted_at,
            files,
            decisions: spec.gate.settled().collect(),
            criteria: &spec.criteria,
            superseded_by,
        })
    };
    Ok(Why { specs: promise::all(queue).0.into_iter().filter_map(reason).collect(), path })
}
