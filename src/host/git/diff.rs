//! What differs between two trees.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Repository, excluding};
use crate::base::error::Result;

/// A path that differs, with its blob on each side. A side that lacks the path has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub path: String,
    pub before: Option<String>,
    pub blob: Option<String>,
    #[serde(skip)]
    pub mode: String,
    #[serde(skip)]
    mode_before: String,
}

impl Change {
    /// An ordinary file that is written, or with no blob, removed.
    pub fn file(path: &str, blob: Option<String>) -> Self {
        Self { path: path.to_owned(), before: None, blob, mode: "100644".into(), mode_before: String::new() }
    }

    pub fn undone(&self) -> Self {
        let Self { path, before, blob, mode, mode_before } = self.clone();
        Self { path, before: blob, blob: before, mode: mode_before, mode_before: mode }
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }
}

/// Git prints zeros for a side that lacks the path.
pub(super) fn blob(id: Option<&str>) -> Option<String> {
    id.filter(|id| id.bytes().any(|digit| digit != b'0')).map(str::to_owned)
}

impl Repository {
    pub fn changes(&self, from: &str, to: &str, left_out: &[String]) -> Result<Vec<Change>> {
        let fields = self.diff_tree(&["-z"], from, to, left_out).fields()?;

        let change = |[status, path]: &[String; 2]| {
            let mut parts = status.trim_start_matches(':').split(' ');
            let [mode_before, mode] = [(); 2].map(|()| parts.next().unwrap_or_default().to_owned());
            Change { path: path.clone(), before: blob(parts.next()), blob: blob(parts.next()), mode, mode_before }
        };
        Ok(fields.as_chunks().0.iter().map(change).collect())
    }

    /// The first `limit` bytes of the patch.
    pub fn patch(&self, from: &str, to: &str, left_out: &[String], limit: u64) -> Result<Vec<u8>> {
        self.diff_tree(&["--patch", "--find-renames"], from, to, left_out).at_most(limit).bytes()
    }

    fn diff_tree(&self, options: &[&str], from: &str, to: &str, left_out: &[String]) -> Call {
        self.git(["-c", "core.quotePath=false", "diff-tree", "-r"])
            .args(options)
            .args([from, to, "--"])
            .args(excluding(left_out))
    }
}
