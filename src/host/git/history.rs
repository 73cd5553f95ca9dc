//! Which commits touched which files.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Repository;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub date: String,
    pub author: String,
    pub subject: String,
}

/// A file as a commit left it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Touch {
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` once it is deleted.
    pub blob: Option<String>,
}

const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--find-renames"];

impl Repository {
    /// Oldest first, from the first commit that touched a folder. A merge shows what it alone changed.
    pub fn history_from(&self, folder: &str) -> Result<Vec<(Commit, Vec<Touch>)>> {
        let Some(head) = self.head() else { return Ok(Vec::new()) };
        let touching = self.git(["--literal-pathspecs", "rev-list", "--topo-order", &head, "--", folder]).text()?;
        let Some(first) = touching.lines().last() else { return Ok(Vec::new()) };
        // Plumbing, since the user's settings change what `git log` prints.
        let commits =
            self.git(["rev-list", "--topo-order", "--reverse", &head, "--not", &format!("{first}^@")]).bytes()?;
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
                    history.push((Commit { id, date, author, subject }, Vec::new()));
                }
            }
        }
        Ok(history)
    }

    pub fn touches_between(&self, from: &str, to: &str) -> Result<Vec<Touch>> {
        let mut fields = self.git(["diff-tree", "-r"]).args(RAW).args([from, to]).fields()?.into_iter();
        Ok(std::iter::from_fn(|| touch(&fields.next()?, &mut fields)).collect())
    }

    /// By path.
    pub fn blobs_in(&self, tree: &str) -> Result<HashMap<String, String>> {
        let entry = |line: &String| {
            let (about, path) = line.split_once('\t')?;
            Some((path.to_owned(), about.rsplit(' ').next()?.to_owned()))
        };
        Ok(self.git(["ls-tree", "-r", "-z", tree]).fields()?.iter().filter_map(entry).collect())
    }

    /// Where HEAD left a revision's history, and the commits that it has made since.
    pub fn fork_from(&self, revision: &str) -> Result<(String, Vec<String>)> {
        let other = self.resolve(&format!("{revision}^{{commit}}")).ok_or_else(|| no_such_revision(revision))?;
        let fork = self.git(["merge-base", &other, "HEAD"]).text().unwrap_or(other.clone());
        Ok((fork, self.git(["rev-list", "HEAD", "--not", &other]).text()?.lines().map(str::to_owned).collect()))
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
    let renamed_from = is_rename.then(|| paths.next()).flatten();
    Some(Touch { path: paths.next()?, renamed_from, blob })
}
