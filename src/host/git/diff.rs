//! What differs between two trees.

use serde::{Deserialize, Serialize};

use super::{Call, Repository};
use crate::error::Result;

/// A path that differs, with its blob on each side. A side that lacks the path has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: Option<String>,
    pub blob: Option<String>,
}

impl Repository {
    pub fn changes(&self, from: &str, to: &str, left_out: &[String]) -> Result<Vec<Change>> {
        let fields = self.diff_tree(&["-z"], from, to, left_out).fields()?;
        let blob = |id: Option<&str>| id.filter(|id| id.bytes().any(|digit| digit != b'0')).map(str::to_owned);
        let change = |[status, path]: &[String; 2]| {
            let mut ids = status.split(' ').skip(2);
            Change { path: path.clone(), before: blob(ids.next()), blob: blob(ids.next()) }
        };
        Ok(fields.as_chunks().0.iter().map(change).collect())
    }

    /// The first `limit` bytes of the patch.
    pub fn patch(&self, from: &str, to: &str, left_out: &[String], limit: u64) -> Result<Vec<u8>> {
        self.diff_tree(&["--patch", "--find-renames"], from, to, left_out).at_most(limit).bytes()
    }

    fn diff_tree(&self, options: &[&str], from: &str, to: &str, left_out: &[String]) -> Call {
        let exclusions = left_out.iter().map(|path| format!(":(exclude,literal){path}"));
        self.git(["diff-tree", "-r"]).args(options).args([from, to, "--"]).args(exclusions)
    }
}
