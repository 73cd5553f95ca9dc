//! Brings the user's own checkout forward, leaving every local edit that is not in the way.

use std::collections::HashSet;

use super::{Change, Repository};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeIsh};
use crate::base::paths::RepoPath;
use crate::host::fs;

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

    /// Takes the index and the files from one tree to another, or changes nothing.
    pub fn switch_files(&self, from: &impl TreeIsh, to: &impl TreeIsh, changes: &[Change]) -> Result<()> {
        let in_the_way = |what: &str| {
            Error::refused(Code::LocalEdits, format!("your local changes are in the way: {what}"))
                .hint("commit them, stash them or move them aside, then run the command again")
        };
        // Git would overwrite an ignored file without a word.
        let added = changes.iter().filter(|change| change.before.is_none()).map(|change| &change.path);
        let present: Vec<&RepoPath> =
            added.filter(|path| self.root.join(path.as_str()).symlink_metadata().is_ok()).collect();
        if !present.is_empty() {
            let literal = present.iter().map(|path| format!(":(literal){path}"));
            if let Some(path) = self.git(["ls-files", "-z", "--others", "--"]).args(literal).fields()?.first() {
                return Err(in_the_way(&format!("{path} is not tracked, and would be overwritten")));
            }
        }
        self.git(["update-index", "-q", "--refresh"]).also_exits(1).run()?;
        self.git(["read-tree", "-m", "-u", from.id(), to.id()]).run().map_err(|error| {
            match error.message.split('\'').nth(1) {
                Some(path) if !path.ends_with(".lock") => in_the_way(path),
                _ => error,
            }
        })
    }

    /// Moves HEAD. Fails if it is no longer at `from`.
    pub fn move_head(&self, from: &CommitId, to: &CommitId, why: &str) -> Result<()> {
        self.git(["update-ref", "-m", why, "HEAD", to.as_str(), from.as_str()]).run()
    }

    /// Sets entries of the user's index, and leaves the files alone.
    pub fn set_in_index(&self, changes: &[Change], id_length: usize) -> Result<()> {
        Self::stage(self.git([]), changes, id_length)?;
        self.git(["update-index", "-q", "--refresh"]).also_exits(1).run()
    }

    /// Makes these paths what HEAD has, in the index and on disk.
    pub fn return_to_head(&self, paths: &[RepoPath]) -> Result<()> {
        let (tracked, others): (Vec<&RepoPath>, Vec<&RepoPath>) =
            paths.iter().partition(|path| self.resolve(&format!("HEAD:{path}")).is_some());
        if !tracked.is_empty() {
            let restore =
                self.git(["--literal-pathspecs", "-c", "core.hooksPath=/dev/null", "restore", "--source=HEAD"]);
            restore.args(["--staged", "--worktree", "--"]).args(tracked.iter().map(|path| path.as_str())).run()?;
        }
        self.git(["update-index", "--force-remove", "--"]).args(others.iter().map(|path| path.as_str())).run()?;
        for path in others {
            fs::remove(&self.root.join(path.as_str()))?;
        }
        Ok(())
    }

    pub fn ignored_among(&self, paths: &[RepoPath]) -> Result<HashSet<RepoPath>> {
        let paths: Vec<&str> = paths.iter().map(RepoPath::as_str).collect();
        let call = self.git(["check-ignore", "-z", "--stdin"]).input(paths.join("\0")).also_exits(1);
        Ok(call.paths()?.into_iter().collect())
    }
}
