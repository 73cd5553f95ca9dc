//! `reviews/`: the record that a spec was accepted, or sent back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Proof, Waiver};
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::ids::{CommitId, RunId, TreeId};
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::Actor;
use crate::host::git::Change;
use crate::host::{clock, fs};
use crate::proof::Receipt;
use crate::proof::rules::Flag;
use crate::spec::{Intent, SpecId};

/// The first four keys are all that the Python tool wrote.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Acceptance {
    pub id: String,
    pub archived_at: String,
    pub archived_path: ProjectPath,
    pub spec_sha256: String,
    pub version: u32,
    pub accepted_by: Option<Actor>,
    #[serde(flatten)]
    pub intent: Option<Intent>,
    pub tree: Option<TreeId>,
    /// With blob ids, which a squash or a rebase leaves as they are.
    pub changes: Vec<Change>,
    pub receipts: Vec<Receipt>,
    pub waivers: Vec<Waiver>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<AcceptedRun>,
}

/// The candidate that was accepted.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AcceptedRun {
    pub run_id: RunId,
    pub commit: CommitId,
    /// The commit that it was merged with.
    pub onto: CommitId,
    pub proof: Option<Proof>,
    pub flags: Vec<Flag>,
    pub edited_by: Vec<String>,
}

impl Acceptance {
    pub fn new(id: &SpecId) -> Self {
        Self { id: id.to_string(), archived_at: clock::now(), version: super::VERSION, ..Self::default() }
    }

    pub fn path(id: &SpecId) -> ProjectPath {
        ProjectPath::new(format!("{}/{id}.accepted.json", project::REVIEWS))
    }

    pub fn read(project: &Project, id: &SpecId) -> Result<Option<Self>, Finding> {
        super::read_json(project, &Self::path(id))
    }

    pub fn write(&self, project: &Project, id: &SpecId) -> Result<()> {
        fs::write(&project.path(&Self::path(id)), super::to_json(self)?)
    }

    /// `archived_path` from the project's root, even if it was written as an absolute Windows path.
    pub fn path_in_archive(&self) -> Option<ProjectPath> {
        let path = self.archived_path.replace('\\', "/");
        let inside = &path[path.rfind(&format!("{}/archive/", project::SPECS))?..];
        inside.split('/').all(|part| part != "..").then(|| ProjectPath::new(inside))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Rejection<'a> {
    id: &'a SpecId,
    version: u32,
    rejected_at: String,
    rejected_by: Actor,
    reason: &'a str,
}

impl<'a> Rejection<'a> {
    pub fn write(project: &Project, id: &'a SpecId, rejected_by: Actor, reason: &'a str) -> Result<ProjectPath> {
        let record = Self { id, version: super::VERSION, rejected_at: clock::now(), rejected_by, reason };
        super::create_timed(project, |time| format!("{}/{id}.rejected.{time}.json", project::REVIEWS), &record)
    }
}
