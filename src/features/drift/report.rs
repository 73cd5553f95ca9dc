//! What `drift` reports: each drifted spec, with its files and the commits that changed them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::finding::Finding;
use crate::base::ids::BlobId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::host::git::Commit;
use crate::proof::Receipt;
use crate::spec::SpecId;
use crate::store::queue::Entry;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Drift<'q> {
    /// No promise that was checked is broken.
    pub ok: bool,
    /// The listed specs, the latest accepted first.
    pub specs: Vec<Drifted<'q>>,
    pub standing: usize,
    pub superseded: usize,
    /// How many were archived with no list of files, as by an older tool.
    pub unrecorded: usize,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Drifted<'q> {
    #[serde(skip)]
    pub entry: &'q Entry,
    pub id: &'q SpecId,
    pub title: &'q str,
    pub path: &'q str,
    pub files: Vec<DriftedFile>,
    /// The commits that changed those files, oldest first. Of more than ten: where each began to drift, and the latest.
    pub commits: Vec<Commit>,
    /// There are more commits, which `--all-commits` lists.
    pub commits_truncated: bool,
    pub uncommitted: bool,
    /// How its checks ended, once they have run again.
    pub promise: Option<RecheckStatus>,
    pub receipts: Vec<Receipt>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriftedFile {
    pub path: RepoPath,
    pub accepted_as: RepoPath,
    pub change: FileChange,
    /// How many commits have changed it since, listed or not.
    pub commit_count: usize,
    #[serde(skip)]
    pub(super) blob: Option<BlobId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Fate")]
pub enum FileChange {
    Modified,
    /// It has another name, and is otherwise as it was.
    Renamed,
    Deleted,
    /// The spec had deleted it.
    Restored,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub enum RecheckStatus {
    Kept,
    Broken,
    /// It is verified by hand, has no check, or cannot be read.
    Unchecked,
}

impl Drifted<'_> {
    /// A digest that changes whenever one of its files does.
    pub fn fingerprint(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|file| (&file.path, &file.blob)).collect();
        text::sha256(serde_json::to_vec(&files).unwrap_or_default())[..16].to_owned()
    }
}
