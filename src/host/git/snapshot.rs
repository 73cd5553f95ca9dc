//! The work tree as a git tree, made without touching the user's index.

use std::path::Path;

use super::{Call, Repository, excluding};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::paths::RepoPath;
use crate::host::{fs, os};

impl Repository {
    /// Whether a tree shows every edit. It holds only a submodule's commit, so it cannot vouch for edits inside one.
    pub fn tree_tells_all(&self) -> bool {
        !self.root.join(".gitmodules").exists()
    }

    /// Every tracked or unignored file as it is now, less the paths left out.
    pub fn snapshot(&self, left_out: &[RepoPath]) -> Result<TreeId> {
        let scratch = fs::temp_dir("loop-factory-index-")?;
        let index = scratch.path().join("index");
        if self.git_dir.join("index").exists() {
            fs::copy(&self.git_dir.join("index"), &index)?;
        }
        self.clear_hiding_marks(&index, left_out)?;

        // It exits 1, with all done, if a path that is left out is also ignored.
        self.git_with_index(&index, &["add", "--all", "--sparse", "--no-ignore-errors", "--", "."])
            .args(excluding(left_out))
            .also_exits(1)
            .run()?;
        self.tree_without(&TreeId::new(self.git_with_index(&index, &["write-tree"]).text()?), left_out)
    }

    /// Takes `assume-unchanged` and `skip-worktree` off an index's entries, since either would hide an edit from git.
    fn clear_hiding_marks(&self, index: &Path, left_out: &[RepoPath]) -> Result<()> {
        let listing = self.git_with_index(index, &["ls-files", "-v", "-z", "--"]).args(excluding(left_out)).bytes()?;
        let present = |path: &[u8]| self.root.join(os::path_from(&path[..path.len() - 1])).exists();
        let mut assumed: Vec<u8> = Vec::new();
        let mut skipped: Vec<u8> = Vec::new();
        for entry in listing.split_inclusive(|&byte| byte == 0) {
            let [tag, b' ', path @ ..] = entry else { continue };
            if tag.is_ascii_lowercase() {
                assumed.extend(path);
            }
            if tag.eq_ignore_ascii_case(&b'S') && present(path) {
                skipped.extend(path);
            }
        }
        for (flag, paths) in [("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)] {
            if !paths.is_empty() {
                self.git_with_index(index, &["update-index", flag, "-z", "--stdin"]).input(paths).run()?;
            }
        }
        Ok(())
    }

    fn git_with_index(&self, index: &Path, arguments: &[&str]) -> Call {
        self.git(arguments.iter().copied()).env("GIT_INDEX_FILE", index)
    }
}
