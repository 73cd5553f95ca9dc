//! Brings the user's own checkout forward, leaving every local edit that is not in the way.

mod index;
mod moves;
mod obstacle;
mod undoing;

use std::collections::HashSet;

use index::{Index, Version, Versions};
use moves::Moves;
use obstacle::Difference;

use super::{Change, Repository};
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::paths::RepoPath;

impl Repository {
    /// The merge, rebase or the like that the user is in the middle of.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        let marks = [
            ("MERGE_HEAD", "merge"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
        ];
        marks.into_iter().find(|(mark, _)| self.git_dir.join(mark).exists()).map(|(_, name)| name)
    }

    /// Paths that differ from HEAD, outside one folder.
    pub fn uncommitted(&self, except: &RepoPath) -> Result<Vec<RepoPath>> {
        let status =
            self.git(["status", "--porcelain", "-z", "--no-renames", "--", &format!(":(exclude,literal){except}")]);
        Ok(status.fields()?.iter().filter_map(|entry| entry.get(3..).map(RepoPath::new)).collect())
    }

    /// Takes the files and the index from a commit to a tree, stages `records` with them, and then does `last_step`.
    ///
    /// If any of that fails, the rest is undone. Killed, it leaves each file as one of the two trees has it, or absent,
    /// and none of those stands in the way of doing it again.
    pub fn switch_files(
        &self,
        from: &CommitId,
        to: &TreeId,
        records: &[Change],
        last_step: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let index = Index::hold(self, from.as_str().len())?;
        let difference = self.difference(from, to)?;
        let mut to_stage = difference.after.clone();
        to_stage.extend(versions_of(records));
        let staged_before = index.versions_at(&to_stage)?;
        let mut moves = Moves::prepare(&index, to, &difference.after)?;
        obstacle::require_none(&index, &difference, &moves)?;

        if let Err(error) = moves.make().and_then(|()| index.set(&to_stage)).and_then(|()| last_step()) {
            // What cannot be undone is left as a kill would leave it, and the first failure is the one to report.
            let _ = moves.undo();
            if index.versions_at(&to_stage).is_ok_and(|staged| staged != staged_before) {
                let _ = index.set(&staged_before);
            }
            return Err(error);
        }
        self.reapply_sparse_patterns();
        Ok(())
    }

    fn difference(&self, from: &CommitId, to: &TreeId) -> Result<Difference> {
        let listing = self.git(["diff-tree", "-r", "-z", from.as_str(), to.as_str(), "--"]).bytes()?;
        let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
        let mut difference = Difference::default();
        for [status, path] in fields.as_chunks().0 {
            let status = String::from_utf8_lossy(status);
            let words: Vec<&str> = status.trim_start_matches(':').split(' ').collect();
            let [mode_before, mode, id_before, id, ..] = words[..] else { continue };
            difference.before.insert(path.to_vec(), Version::new(mode_before, id_before));
            difference.after.insert(path.to_vec(), Version::new(mode, id));
        }
        Ok(difference)
    }

    /// Takes away the new files that a sparse checkout leaves out. If that fails they only stay, unchanged.
    fn reapply_sparse_patterns(&self) {
        if self.git_dir.join("info/sparse-checkout").exists() {
            let _ = self.git(["sparse-checkout", "reapply"]).run();
        }
    }

    /// Moves the branch that was checked out, or a detached HEAD. Fails if it is no longer at `from`.
    pub fn move_head(&self, branch: Option<&BranchName>, from: &CommitId, to: &CommitId, why: &str) -> Result<()> {
        // By name, so that a switch at the last instant gives no other branch the commit.
        let name = branch.map_or_else(|| "HEAD".to_owned(), BranchName::reference);
        let moved = self.git(["update-ref", "--no-deref", "-m", why, &name, to.as_str(), from.as_str()]).run();
        // Git may die after it has done its work.
        if moved.is_err() && self.commit_named(&name).as_ref() == Some(to) { Ok(()) } else { moved }
    }

    /// Sets entries of the user's index, and leaves the files alone.
    pub fn set_in_index(&self, changes: &[Change], id_length: usize) -> Result<()> {
        Index::hold(self, id_length)?.set(&versions_of(changes))
    }

    /// Makes these paths what HEAD has, in the index and on disk. Cut short, it can be done again.
    pub fn return_to_head(&self, paths: &[RepoPath]) -> Result<()> {
        let head = self.head().ok_or_else(|| super::no_such_revision("HEAD"))?;
        let mut versions: Versions = paths.iter().map(|path| (path.as_str().into(), None)).collect();
        let list = self.git(["--literal-pathspecs", "ls-tree", "-z", head.as_str(), "--"]);
        for (words, path) in index::rows(&list.args(paths.iter().map(RepoPath::as_str)).bytes()?) {
            if let [mode, "blob", id] = words[..] {
                versions.insert(path.to_vec(), Version::new(mode, id));
            }
        }
        let index = Index::hold(self, head.as_str().len())?;
        Moves::prepare(&index, &head, &versions)?.make()?;
        index.set(&versions)
    }

    /// Whether a file of the checkout is as HEAD has it.
    pub fn is_as_in_head(&self, path: &RepoPath) -> Result<bool> {
        let Some(committed) = self.resolve(&format!("HEAD:{path}")) else { return Ok(false) };
        Ok(self.git(["hash-object", "--", path.as_str()]).text()? == committed)
    }

    pub fn ignored_among(&self, paths: &[RepoPath]) -> Result<HashSet<RepoPath>> {
        let paths: Vec<&str> = paths.iter().map(RepoPath::as_str).collect();
        let call = self.git(["check-ignore", "-z", "--stdin"]).input(paths.join("\0")).also_exits(1);
        Ok(call.paths()?.into_iter().collect())
    }
}

fn versions_of(changes: &[Change]) -> Versions {
    let version = |change: &Change| Version::new(&change.mode, change.blob.as_ref()?.as_str());
    changes.iter().map(|change| (change.path.as_str().into(), version(change))).collect()
}
