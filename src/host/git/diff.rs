//! What differs between two trees.

use super::{Call, Repository, excluding};
use crate::base::error::Result;
use crate::base::ids::{BlobId, TreeIsh};
use crate::base::paths::RepoPath;

/// Modes, as git writes them.
const PLAIN_FILE: &str = "100644";
const LINK: &str = "120000";

/// A path that differs, with its blob on each side. A side that lacks the path has none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: RepoPath,
    pub before: Option<BlobId>,
    pub blob: Option<BlobId>,

    pub(super) mode: String,

    mode_before: String,
}

impl Change {
    /// An ordinary file that is written, or with no blob, removed.
    pub fn file(path: RepoPath, blob: Option<BlobId>) -> Self {
        Self { path, before: None, blob, mode: PLAIN_FILE.into(), mode_before: String::new() }
    }

    /// Reads a status line of `diff-tree`: both modes, then both blobs.
    fn parse(status: &str, path: &str) -> Self {
        let mut parts = status.trim_start_matches(':').split(' ');
        let mode_before = parts.next().unwrap_or_default().to_owned();
        let mode = parts.next().unwrap_or_default().to_owned();
        Self { path: RepoPath::new(path), before: blob(parts.next()), blob: blob(parts.next()), mode, mode_before }
    }

    /// The change that takes this one back.
    pub fn undone(&self) -> Self {
        let Self { path, before, blob, mode, mode_before } = self.clone();
        Self { path, before: blob, blob: before, mode: mode_before, mode_before: mode }
    }

    /// The same kind of file, with other content.
    pub fn with_blob(self, blob: Option<BlobId>) -> Self {
        let mode = if self.blob.is_some() { self.mode } else { PLAIN_FILE.into() };
        Self { blob, mode, ..self }
    }

    pub fn is_link(&self) -> bool {
        self.mode == LINK
    }

    /// Whether it leaves a file that is no link, no submodule and not executable.
    pub fn is_plain_file(&self) -> bool {
        self.mode == PLAIN_FILE
    }
}

/// A blob's id from a diff. Git prints zeros for a side that lacks the path.
pub(super) fn blob(id: Option<&str>) -> Option<BlobId> {
    id.filter(|id| id.bytes().any(|digit| digit != b'0')).map(BlobId::new)
}

impl Repository {
    /// The paths that differ between two trees, less those left out.
    pub fn changes(&self, from: &impl TreeIsh, to: &impl TreeIsh, left_out: &[RepoPath]) -> Result<Vec<Change>> {
        let fields = self.diff_tree(&["-z"], from, to, left_out).fields()?;
        let (pairs, _) = fields.as_chunks();
        Ok(pairs.iter().map(|[status, path]| Change::parse(status, path)).collect())
    }

    /// The first `limit` bytes of the patch.
    pub fn patch(&self, from: &impl TreeIsh, to: &impl TreeIsh, left_out: &[RepoPath], limit: u64) -> Result<Vec<u8>> {
        self.diff_tree(&["--patch", "--find-renames"], from, to, left_out).at_most(limit).bytes()
    }

    /// An id of the lines that a change adds and removes, which stays the same when it is carried to another base.
    ///
    /// With any paths in `only`, the rest are passed over. It is empty if nothing has changed.
    pub fn change_id(
        &self,
        from: &impl TreeIsh,
        to: &impl TreeIsh,
        left_out: &[RepoPath],
        only: &[RepoPath],
    ) -> Result<String> {
        let diff = self.diff_tree(&["--patch", "--unified=0", "--full-index"], from, to, left_out);
        let patch = diff.args(only.iter().map(|path| format!(":(literal){path}"))).bytes()?;
        let ids = self.git(["patch-id", "--verbatim"]).input(patch).text()?;
        Ok(ids.split(' ').next().unwrap_or_default().to_owned())
    }

    pub(super) fn diff_tree(
        &self,
        options: &[&str],
        from: &impl TreeIsh,
        to: &impl TreeIsh,
        left_out: &[RepoPath],
    ) -> Call {
        self.git(["-c", "core.quotePath=false", "diff-tree", "-r"])
            .args(options)
            .args([from.id(), to.id(), "--"])
            .args(excluding(left_out))
    }
}
