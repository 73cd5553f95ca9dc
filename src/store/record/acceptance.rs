//! `reviews/`: the record that a spec was accepted, or sent back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Judged, Waiver, file};
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::ids::{BlobId, CommitId, RunId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::config::project;
use crate::config::project::Project;
use crate::engine::Actor;
use crate::host::git::Change;
use crate::host::{clock, fs};
use crate::proof::judge::{Measures, Proof};
use crate::proof::rules::Flag;
use crate::proof::{Receipt, Witness};
use crate::spec::{Intent, SpecId};

/// The record that a spec was accepted. The first four keys are all that the Python tool wrote.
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
    /// The files that changed, with their blob ids, which a squash or a rebase leaves as they are.
    pub changes: Vec<AcceptedChange>,
    pub receipts: Vec<Receipt>,
    pub waivers: Vec<Waiver>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<AcceptedRun>,
    /// What the judge found of exactly this work, if that was in the user's checkout and was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judged>,
}

/// A path that differs, with its blob on each side. A side that lacks the path has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Change")]
pub struct AcceptedChange {
    pub path: RepoPath,
    pub before: Option<BlobId>,
    pub blob: Option<BlobId>,
}

impl From<&Change> for AcceptedChange {
    fn from(change: &Change) -> Self {
        Self { path: change.path.clone(), before: change.before.clone(), blob: change.blob.clone() }
    }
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<Witness>,
    pub edited_by: Vec<String>,
    #[serde(flatten, skip_serializing_if = "Measures::is_empty")]
    #[schemars(with = "Option<Measures>")]
    pub measures: Measures,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_words: Option<String>,
}

impl Acceptance {
    pub fn new(id: &SpecId) -> Self {
        Self { id: id.to_string(), archived_at: clock::now(), version: file::VERSION, ..Self::default() }
    }

    /// What the judge made of the work that was accepted. `None` if it was not judged.
    pub fn judged(&self) -> Option<Judged> {
        let Some(run) = &self.run else { return self.judgement.clone() };
        let reason = run.proof.map_or("it was not proven as it was accepted", Proof::in_words);
        Some(Judged {
            measures: run.measures.clone(),
            last_words: run.last_words.clone(),
            ..Judged::green(run.proof, reason, run.flags.clone(), run.witnesses.clone())
        })
    }

    pub fn path(id: &SpecId) -> ProjectPath {
        ProjectPath::new(format!("{}/{id}.accepted.json", project::REVIEWS))
    }

    pub fn read(project: &Project, id: &SpecId) -> Result<Option<Self>, Finding> {
        file::read_json(project, &Self::path(id))
    }

    pub fn write(&self, project: &Project, id: &SpecId) -> Result<()> {
        fs::write(&project.path(&Self::path(id)), file::to_json(self)?)
    }

    /// `archived_path` from the project's root, even if it was written as an absolute Windows path.
    pub fn path_in_archive(&self) -> Option<ProjectPath> {
        let path = self.archived_path.replace('\\', "/");
        let inside = &path[path.rfind(&format!("{}/archive/", project::SPECS))?..];
        if inside.split('/').any(|part| part == "..") {
            return None;
        }
        Some(ProjectPath::new(inside))
    }
}

/// The record that a spec was sent back.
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
        let record = Self { id, version: file::VERSION, rejected_at: clock::now(), rejected_by, reason };
        file::create_timed(project, |time| format!("{}/{id}.rejected.{time}.json", project::REVIEWS), &record)
    }
}
