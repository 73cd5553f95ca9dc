//! Which commits touched which files.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::Repository;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BlobId, BranchName, CommitId, TreeId};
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
pub struct ChangedFile {
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    /// Its content, or `None` once it is deleted.
    pub blob: Option<BlobId>,
}

const HEADER: &str = "--format=%H%x01%cI%x01%an%x01%s";
const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--find-renames"];
/// Few enough for any system's command line.
const BRANCHES_PER_CALL: usize = 100;

impl Repository {
    /// The commits and their files, oldest first, from the first commit that has the folder `since`.
    ///
    /// Of the folder `skipped`, only the paths in `wanted` are read. A merge shows what it alone changed.
    pub fn history_from(
        &self,
        since: &RepoPath,
        skipped: &RepoPath,
        wanted: &[RepoPath],
    ) -> Result<Vec<(Commit, Vec<ChangedFile>)>> {
        let commits = self.commits_from(since)?;
        // Plumbing, since the user's settings change what `git log` prints.
        let read = |pathspecs: Vec<String>| {
            let call = self.git(["diff-tree", "--stdin", "-r", "--root", "-c", HEADER]);
            call.args(RAW).args(["--"]).args(pathspecs).input(commits.as_str()).fields().map(parse_history)
        };
        // In two calls, since git opens a folder that it is told to exclude, and a long one costs much in each commit.
        let (outside, inside) = rayon::join(
            || read(vec![format!(":(exclude,literal){skipped}")]),
            || read(wanted.iter().chain([since]).map(|path| format!(":(literal){path}")).collect()),
        );
        let mut by_id: HashMap<CommitId, (Commit, Vec<ChangedFile>)> = HashMap::new();
        for (commit, files) in outside?.into_iter().chain(inside?) {
            by_id.entry(commit.id.clone()).or_insert((commit, Vec::new())).1.extend(files);
        }
        Ok(commits.lines().filter_map(|id| by_id.remove(&CommitId::new(id))).collect())
    }

    /// The first commit that has a folder and all that are no older, oldest first, a line each.
    fn commits_from(&self, folder: &RepoPath) -> Result<String> {
        let Some(head) = self.head() else { return Ok(String::new()) };
        let list = || self.git(["rev-list", "--topo-order", "--reverse", head.as_str()]);
        let all = list().text()?;
        // Not by a pathspec, for which git would read the folder in each commit.
        let questions: String = all.lines().map(|commit| format!("{commit}:{folder}\n")).collect();
        let kinds = self.git(["cat-file", "--buffer", "--batch-check=%(objecttype)"]).input(questions).text()?;
        match all.lines().zip(kinds.lines()).find(|(_, kind)| *kind == "tree") {
            Some((first, _)) => Ok(list().args(["--not", &format!("{first}^@")]).text()? + "\n"),
            None => Ok(String::new()),
        }
    }

    /// The files that differ between two trees, with renames found.
    pub fn changed_files_between(&self, from: &TreeId, to: &TreeId) -> Result<Vec<ChangedFile>> {
        let mut fields =
            self.git(["diff-tree", "-r"]).args(RAW).args([from.as_str(), to.as_str()]).fields()?.into_iter();
        let mut files = Vec::new();
        while let Some(status) = fields.next()
            && let Some(file) = parse_changed_file(&status, &mut fields)
        {
            files.push(file);
        }
        Ok(files)
    }

    /// The blob of each file in a tree.
    pub fn blobs_in(&self, tree: &TreeId) -> Result<HashMap<RepoPath, BlobId>> {
        let entry = |line: &String| {
            let (about, path) = line.split_once('\t')?;
            Some((RepoPath::new(path), BlobId::new(about.rsplit(' ').next()?)))
        };
        Ok(self.git(["ls-tree", "-r", "-z", tree.as_str()]).fields()?.iter().filter_map(entry).collect())
    }

    /// The files as they were left by the commits that HEAD has gained since this one, and that were not made here.
    ///
    /// The reflog tells which those are. Without one, there are none.
    pub fn pulled_since(&self, start: &CommitId) -> Result<Vec<ChangedFile>> {
        let reflog =
            self.git(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"]).text()?;
        if reflog.is_empty() {
            return Ok(Vec::new());
        }
        let steps = reflog.lines().filter_map(|line| line.split_once(' '));
        let made_here: HashSet<&str> =
            steps.filter(|(_, step)| !only_moves_head(step)).map(|(commit, _)| commit).collect();
        let gained = self.git(["rev-list", &format!("{start}..HEAD"), "--"]).text()?;
        let pulled: String =
            gained.lines().filter(|commit| !made_here.contains(commit)).map(|commit| format!("{commit}\n")).collect();
        let call = self.git(["diff-tree", "--stdin", "-r", "-c", HEADER, "--raw", "-z", "--no-abbrev"]);
        Ok(parse_history(call.input(pulled).fields()?).into_iter().flat_map(|(_, files)| files).collect())
    }

    /// The commits that HEAD has gained since this one, with their files, oldest first. Merges are left out.
    pub fn commits_since(&self, start: &CommitId) -> Result<Vec<(Commit, Vec<ChangedFile>)>> {
        let gained = self.git(["rev-list", "--reverse", "--no-merges", &format!("{start}..HEAD"), "--"]).bytes()?;
        let call = self.git(["diff-tree", "--stdin", "-r", HEADER, "--raw", "-z", "--no-abbrev"]);
        Ok(parse_history(call.input(gained).fields()?))
    }

    /// The latest commit of HEAD's history that deleted a file.
    pub fn deletion_of(&self, path: &RepoPath) -> Result<Option<CommitId>> {
        let Some(head) = self.head().filter(|head| !self.has_path(head, path)) else { return Ok(None) };
        let last = self.git(["--literal-pathspecs", "rev-list", "-1", head.as_str(), "--", path.as_str()]).text()?;
        Ok(last.lines().next().map(CommitId::new))
    }

    /// A local branch on which a file holds this text.
    pub fn branch_with_text(&self, path: &RepoPath, text: &str) -> Result<Option<BranchName>> {
        let references = self.git(["for-each-ref", "--format=%(refname)", "refs/heads"]).text()?;
        let references: Vec<&str> = references.lines().collect();
        for some in references.chunks(BRANCHES_PER_CALL) {
            let search = self.git(["--literal-pathspecs", "grep", "--no-color", "-l", "-z", "-F", "-e", text]);
            let found = search.args(some).args(["--", path.as_str()]).also_exits(1).fields()?;
            if let Some((branch, _)) = found.first().and_then(|hit| hit.strip_prefix("refs/heads/")?.split_once(':')) {
                return Ok(Some(BranchName::new(branch)));
            }
        }
        Ok(None)
    }

    /// Whether the index has a file.
    pub fn is_tracked(&self, path: &RepoPath) -> bool {
        self.git(["--literal-pathspecs", "ls-files", "--error-unmatch", "--", path.as_str()]).run().is_ok()
    }

    pub fn tracked_below(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        self.git(["--literal-pathspecs", "ls-files", "-z", "--", folder.as_str()]).paths()
    }

    /// Takes a folder's files out of the index, and leaves them on disk.
    pub fn stop_tracking(&self, folder: &RepoPath) -> Result<()> {
        let remove = ["--literal-pathspecs", "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch", "--"];
        self.git(remove).args([folder.as_str()]).run()
    }

    /// Where HEAD left a revision's history, and the commits that it has made since.
    pub fn fork_from(&self, revision: &str) -> Result<(CommitId, Vec<CommitId>)> {
        let other = self.commit_named(revision).ok_or_else(|| no_such_revision(revision))?;
        let fork = self.git(["merge-base", other.as_str(), "HEAD"]).answer(1)?.map_or(other.clone(), CommitId::new);
        let since = self.git(["rev-list", "HEAD", "--not", other.as_str()]).text()?;
        Ok((fork, since.lines().map(CommitId::new).collect()))
    }
}

pub fn no_such_revision(revision: &str) -> Error {
    Error::usage(Code::NoSuchRevision, format!("git has no revision `{revision}`"))
        .hint("fetch it first; in GitHub Actions, check out with `fetch-depth: 0`")
}

/// Reads what `diff-tree --stdin` prints: a heading for each commit, then its files.
fn parse_history(fields: Vec<String>) -> Vec<(Commit, Vec<ChangedFile>)> {
    let mut history: Vec<(Commit, Vec<ChangedFile>)> = Vec::new();
    let mut fields = fields.into_iter();
    while let Some(field) = fields.next() {
        let field = field.trim_start_matches('\n');
        if field.starts_with(':')
            && let Some((_, files)) = history.last_mut()
        {
            if let Some(file) = parse_changed_file(field, &mut fields) {
                files.push(file);
            }
        } else if !field.is_empty() {
            history.push((parse_heading(field), Vec::new()));
        }
    }
    history
}

fn parse_heading(heading: &str) -> Commit {
    let mut parts = heading.splitn(4, '\u{1}');
    let mut next = || parts.next().unwrap_or_default().to_owned();
    let id = CommitId::new(next());
    let date = next();
    let author = next();
    let subject = next();
    Commit { id, date, author, subject }
}

/// Reads one file's status line, and takes its paths from the fields that follow.
///
/// The line ends with the new blob and a letter. A merge's opens with `::`, and has one path.
fn parse_changed_file(status: &str, paths: &mut impl Iterator<Item = String>) -> Option<ChangedFile> {
    let mut words = status.rsplit(' ');
    let is_rename = words.next()?.starts_with('R') && !status.starts_with("::");
    let blob = super::diff::blob(words.next());
    let renamed_from = if is_rename { paths.next().map(RepoPath::new) } else { None };
    Some(ChangedFile { path: RepoPath::new(paths.next()?), renamed_from, blob })
}

/// Whether a step in the reflog led to a commit that was there already.
fn only_moves_head(step: &str) -> bool {
    let (action, detail) = step.split_once(": ").unwrap_or((step, ""));
    let is_merge = (action.starts_with("pull") || action.starts_with("merge")) && !action.ends_with(')');
    let is_fast_forward = detail.starts_with("Fast-forward") && is_merge;
    let is_end_of_rebase = ["(start)", "(finish)", "(abort)"].iter().any(|part| action.ends_with(part));
    is_fast_forward || is_end_of_rebase || ["checkout", "reset"].contains(&action)
}
