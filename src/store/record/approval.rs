//! A person's approval of a candidate's tests, which then count as that person's own.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::ids::{BlobId, CommitId};
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::proof::{Signature, SigningKey};
use crate::spec::SpecId;

/// The tests are those by which `commit` differs from `base`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub base: CommitId,
    pub commit: CommitId,
    /// The test files, for a clone that lacks those commits. One that was deleted has no blob.
    pub files: BTreeMap<RepoPath, Option<BlobId>>,
    signature: Signature,
}

impl Approval {
    pub fn new(id: &SpecId, base: CommitId, commit: CommitId, files: &[Change], key: &SigningKey) -> Self {
        let files = files.iter().map(|file| (file.path.clone(), file.blob.clone())).collect();
        let mut approval = Self { base, commit, files, signature: Signature::default() };
        approval.signature = key.sign(&approval.signed_bytes(id));
        approval
    }

    pub fn is_trusted(&self, id: &SpecId, key: &SigningKey) -> bool {
        key.signed(&self.signed_bytes(id), &self.signature)
    }

    /// Whether a file is exactly as it was approved.
    pub fn covers(&self, change: &Change) -> bool {
        self.files.get(&change.path) == Some(&change.blob)
    }

    /// Stored approvals are signed over these bytes, so they never change.
    fn signed_bytes(&self, id: &SpecId) -> Vec<u8> {
        serde_json::to_vec(&("approval", id, &self.base, &self.commit)).unwrap_or_default()
    }
}
