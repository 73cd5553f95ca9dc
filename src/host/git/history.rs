//! Which commits touched which files.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Repository;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BlobId, CommitId, TreeId};
use crate::base::paths::RepoPath;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Commit {
    pub id: CommitId,
    pub date: String,
    pub author: String,
    pub subject: String,
}

/// A file as a commit left it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Touch {
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    /// `None` once it is deleted.
    pub blob: Option<BlobId>,
}

const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--find-renames"];

impl Repository {
    /// Oldest first, from the first commit that touched a folder. A merge shows what it alone changed.
    pub fn history_from(&self, folder: &RepoPath) -> Result<Vec<(Commit, Vec<Touch>)>> {
        let Some(head) = self.head() else { return Ok(Vec::new()) };
        let touching = self
            .git(["--literal-pathspecs", "rev-list", "--topo-order", head.as_str(), "--", folder.as_str()])
            .text()?;
        let Some(first) = touching.lines().last() else { return Ok(Vec::new()) };
        // Plumbing, since the user's settings change what `git log` prints.
        let commits = self
            .git(["rev-list", "--topo-order", "--reverse", head.as_str(), "--not", &format!("{first}^@")])
            .bytes()?;
        let format = "--format=%H%x01%cI%x01%an%x01%s";
        let fields =
            self.git(["diff-tree", "--stdin", "-r", "--root", "-c", format]).args(RAW).input(commits).fields()?;
        let (mut history, mut fields) = (Vec::<(Commit, Vec<Touch>)>::new(), fields.into_iter());
        while let Some(field) = fields.next() {
            match (field.trim_start_matches('\n'), history.last_mut()) {
                ("", _) => {}
                (status, Some((_, touches))) if status.starts_with(':') => touches.extend(touch(status, &mut fields)),
                (heading, _) => {
                    let mut parts = heading.splitn(4, '\u{1}').map(str::to_owned);
                    let [id, date, author, subject] = [(); 4].map(|()| parts.next().unwrap_or_default());
                    history.push((Commit { id: CommitId::new(id), date, author, subject }, Vec::new()));
                }
            }
        }
        Ok(history)
    }

    pub fn touches_between(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Touch>> {
        let mut fields =
            self.git(["diff-tree", "-r"]).args(RAW).args([from.as_str(), to.as_str()]).fields()?.into_iter();
        Ok(std::iter::from_fn(|| touch(&fields.next()?, &mut fields)).collect())
    }

    /// By path.
    pub fn blobs_in(&self, tree: &TreeId) -> Result<HashMap<RepoPath, BlobId>> {
        let entry = |line: &String| {
            let (about, path) = line.split_once('\t')?;
            Some((RepoPath::new(path), BlobId::new(about.rsplit(' ').next()?)))
        };
        Ok(self.git(["ls-tree", "-r", "-z", tree.as_str()]).fields()?.iter().filter_map(entry).collect())
    }

    /// Where HEAD left a revision's history, and the commits that it has made since.
    pub fn fork_from(&self, revision: &str) -> Result<(CommitId, Vec<CommitId>)> {
        let other = self.commit_named(revision).ok_or_else(|| no_such_revision(revision))?;
        let fork = self.git(["merge-base", other.as_str(), "HEAD"]).text().map_or(other.clone(), CommitId::new);
        Ok((fork, self.git(["rev-list", "HEAD", "--not", other.as_str()]).text()?.lines().map(CommitId::new).collect()))
    }
}

pub fn no_such_revision(revision: &str) -> Error {
    Error::usage(Code::NoSuchRevision, format!("git has no revision `{revision}`"))
        .hint("fetch it first; in GitHub Actions, check out with `fetch-depth: 0`")
}

/// The line ends with the new blob and a letter, and its paths follow it. A merge's opens with `::`, and has one path.
fn touch(status: &str, paths: &mut impl Iterator<Item = String>) -> Option<Touch> {
    let mut words = status.rsplit(' ');
    let is_rename = words.next()?.starts_with('R') && !status.starts_with("::");
    let blob = super::diff::blob(words.next());
    let renamed_from = is_rename.then(|| paths.next()).flatten().map(RepoPath::new);
    Some(Touch { path: RepoPath::new(paths.next()?), renamed_from, blob })
}
