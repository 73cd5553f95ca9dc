//! The files that differ between two trees, however many and however large, and the patch of each by itself.

use std::collections::HashSet;

use super::Repository;
use crate::base::error::Result;
use crate::base::ids::TreeIsh;
use crate::base::paths::RepoPath;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileStat {
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    /// How many lines were added and removed. A binary file has none.
    pub added: usize,
    pub removed: usize,
}

impl Repository {
    /// Counts the lines of each file that differs, with renames found.
    pub fn file_stats(&self, from: &impl TreeIsh, to: &impl TreeIsh, left_out: &[RepoPath]) -> Result<Vec<FileStat>> {
        let mut fields =
            self.diff_tree(&["-z", "--numstat", "--find-renames"], from, to, left_out).fields()?.into_iter();
        let mut files = Vec::new();
        while let Some(counts) = fields.next() {
            files.extend(parse_stat(&counts, &mut fields));
        }
        Ok(files)
    }

    /// The first `limit` bytes of one file's patch.
    pub fn patch_of(&self, from: &impl TreeIsh, to: &impl TreeIsh, file: &FileStat, limit: u64) -> Result<Vec<u8>> {
        let paths = file.renamed_from.iter().chain([&file.path]).map(|path| format!(":(literal){path}"));
        self.diff_tree(&["--patch", "--find-renames"], from, to, &[]).args(paths).at_most(limit).bytes()
    }

    /// Those of the paths that the checkout's attributes mark as `linguist-generated`.
    pub fn generated_among<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> Result<HashSet<RepoPath>> {
        let asked: String = paths.map(|path| format!("{path}\0")).collect();
        let fields = self.git(["check-attr", "--stdin", "-z", "linguist-generated"]).input(asked).fields()?;
        let (answers, _) = fields.as_chunks();
        let marked = answers.iter().filter(|[_, _, value]| value == "set" || value == "true");
        Ok(marked.map(|[path, _, _]| RepoPath::new(path)).collect())
    }
}

/// Reads `added<tab>removed<tab>path`. A rename has no path there, and takes both of its own from the next fields.
fn parse_stat(counts: &str, paths: &mut impl Iterator<Item = String>) -> Option<FileStat> {
    let mut parts = counts.splitn(3, '\t');
    let added = parts.next()?.parse().unwrap_or_default();
    let removed = parts.next()?.parse().unwrap_or_default();
    let (renamed_from, path) = match parts.next()? {
        "" => (Some(RepoPath::new(paths.next()?)), paths.next()?),
        path => (None, path.to_owned()),
    };
    Some(FileStat { path: RepoPath::new(path), renamed_from, added, removed })
}
