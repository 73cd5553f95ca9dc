//! Git. Reads go through libgit2 where it can open the repository; all else runs the user's `git`.

mod advance;
mod call;
mod checkout;
mod conversion;
mod diff;
mod entries;
mod file_stats;
mod fork;
mod history;
mod objects;
pub mod on_disk;
mod own_git_dir;
mod remote;
mod shelves;
mod sizes;
mod snapshot;
mod spare_objects;
mod ssh;
mod trial_push;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub use call::Call;
pub use checkout::{Checkout, Selection, exact_pattern};
pub use diff::Change;
pub use entries::Entries;
pub use file_stats::FileStat;
pub use fork::Fork;
pub use history::{ChangedFile, Commit, no_such_revision};
pub use objects::{Author, MAX_TEXT_BYTES};
pub use remote::{Authorization, Remote, Swap, Swapped};
pub use shelves::Shelf;

use super::{fs, os, verbose};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId, TreeIsh};
use crate::base::paths::{RepoPath, RepoPrefix};

/// A git repository with a work tree.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the work tree.
    pub root: PathBuf,
    git_dir: PathBuf,
    /// What all of its work trees share.
    pub common_dir: PathBuf,
    /// Takes new objects where the git directory is read-only, as in Codex's sandbox. Their ids are the same.
    spare_objects: Option<Arc<tempfile::TempDir>>,
}

/// The folder in a git directory that holds the factory's untracked state.
const STATE: &str = "loop-factory";

/// [`Repository::state_dir`] without opening the repository, for hooks, which run before every tool.
pub fn state_dir_above(start: &Path) -> Option<PathBuf> {
    let (_, git_dir) = work_tree_above(start)?;
    Some(common_dir_of(&git_dir).join(STATE))
}

/// The folder for the untracked state of one work tree alone, and the place of `start` in that tree.
pub fn work_tree_state_above(start: &Path) -> Option<(PathBuf, RepoPrefix)> {
    let (root, git_dir) = work_tree_above(start)?;
    let prefix = RepoPrefix::new(start.strip_prefix(root).ok()?.iter().map(|name| name.display()));
    Some((git_dir.join(STATE), prefix))
}

/// Those folders of the clone's other work trees.
pub fn other_work_tree_states(own: &Path) -> Vec<PathBuf> {
    let Some(git_dir) = own.parent() else { return Vec::new() };
    let common_dir = common_dir_of(git_dir);
    let linked = common_dir.join("worktrees");
    let mut all: Vec<PathBuf> = fs::names_in(&linked).iter().map(|name| linked.join(name)).collect();
    all.push(common_dir);
    all.into_iter().filter(|other| other != git_dir).map(|other| other.join(STATE)).collect()
}

/// The root of the work tree that holds a folder, and its git directory.
fn work_tree_above(start: &Path) -> Option<(&Path, PathBuf)> {
    let root = start.ancestors().find(|folder| folder.join(".git").exists())?;
    Some((root, root.join(path_named_in(&root.join(".git")).unwrap_or(".git".into()))))
}

fn common_dir_of(git_dir: &Path) -> PathBuf {
    git_dir.join(path_named_in(&git_dir.join("commondir")).unwrap_or_default())
}

/// The path in one of git's pointer files. `None` if it is no such file.
fn path_named_in(file: &Path) -> Option<String> {
    let text = fs::read_text(file, fs::MIB).ok()??;
    Some(text.content.trim().trim_start_matches("gitdir: ").to_owned())
}

/// Pathspecs that leave out these paths.
fn excluding(paths: &[RepoPath]) -> impl Iterator<Item = String> {
    paths.iter().map(|path| format!(":(exclude,literal){path}"))
}

/// Does a read through libgit2, and shows it to `--verbose`.
fn traced<T>(
    what: std::fmt::Arguments<'_>,
    folder: &Path,
    read: impl FnOnce() -> Result<T, git2::Error>,
) -> Result<T, git2::Error> {
    let started = Instant::now();
    let result = read();
    // Not libgit2's own message, which may quote a part of what it was given.
    let outcome = if result.is_ok() { "found" } else { "not found" };
    tracing::debug!(target: verbose::GIT, "libgit2 {}", verbose::finished(&what.to_string(), folder, outcome, started));
    result
}

impl Repository {
    /// The repository that holds a folder.
    pub fn discover(start: &Path) -> Result<Self> {
        if let Ok(opened) = traced(format_args!("discover"), start, || git2::Repository::discover(start))
            && let Some(root) = opened.workdir()
        {
            let common_dir = fs::canonical(opened.commondir())?;
            return Self::at(fs::canonical(root)?, opened.path().to_owned(), common_dir);
        }
        let found = Call::new(
            start,
            ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"],
        )
        .text();
        let found = found.map_err(|error| match error.code {
            Code::Git => {
                Error::usage(Code::NoRepository, format!("this needs a git repository: {error}")).hint("run `git init`")
            }
            _ => error,
        })?;
        let mut paths = found.lines().map(PathBuf::from);
        let root = paths.next().unwrap_or_default();
        let git_dir = paths.next().unwrap_or_default();
        let common_dir = paths.next().unwrap_or_default();
        Self::at(root, git_dir, common_dir)
    }

    fn at(root: PathBuf, git_dir: PathBuf, common_dir: PathBuf) -> Result<Self> {
        let repository = Self { root, git_dir, common_dir, spare_objects: None };
        // With no temp folder either, it can still be read.
        if os::is_read_only(&repository.objects())
            && let Ok(with_spare) = repository.with_spare_objects()
        {
            return Ok(with_spare);
        }
        Ok(repository)
    }

    /// The same repository, whose new objects go to a temporary folder.
    pub fn with_spare_objects(&self) -> Result<Self> {
        let spare_objects = Some(spare_objects::beside(&self.common_dir.join("objects"))?);
        Ok(Self { spare_objects, ..self.clone() })
    }

    pub fn keeps_new_objects(&self) -> bool {
        self.spare_objects.is_none()
    }

    /// The folder for the factory's untracked state, which all work trees share.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join(STATE)
    }

    /// Makes a repository of a folder.
    pub fn init(folder: &Path) -> Result<Self> {
        Call::new(folder, ["init", "--quiet", "--template="]).run()?;
        Self::discover(folder)
    }

    /// A call of git at the top of the work tree.
    pub fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        let call = Call::new(&self.root, arguments);
        match &self.spare_objects {
            Some(spare) => call.env("GIT_OBJECT_DIRECTORY", spare.path()),
            None => call,
        }
    }

    /// The folder that new objects go to, and through which all can be read.
    pub fn objects(&self) -> PathBuf {
        match &self.spare_objects {
            Some(spare) => spare.path().to_owned(),
            None => self.common_dir.join("objects"),
        }
    }

    /// Reads a small file of the git directory.
    fn read_git_file(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(&self.common_dir.join(name), 16 * fs::MIB).ok()?
    }

    /// The folders of the objects that it borrows, and of its own.
    pub fn object_folders(&self) -> Vec<PathBuf> {
        let alternates = self.read_git_file("objects/info/alternates").unwrap_or_default();
        let alternates = String::from_utf8(alternates).unwrap_or_default();
        let own = self.common_dir.join("objects");
        let mut folders: Vec<PathBuf> = alternates.lines().map(|line| own.join(line)).collect();
        folders.push(own);
        folders.extend(self.spare_objects.as_ref().map(|spare| spare.path().to_owned()));
        folders
    }

    /// Opens it for reads that start no process. `None` for what libgit2 cannot read, such as reftable and SHA-256
    /// repositories.
    fn open_with_libgit2(&self) -> Option<git2::Repository> {
        if self.spare_objects.is_some() {
            return None;
        }
        git2::Repository::open(&self.git_dir).ok()
    }

    /// The id of the object that a revision names, if it is here.
    fn resolve(&self, revision: &str) -> Option<String> {
        match self.open_with_libgit2() {
            Some(opened) => {
                let object =
                    traced(format_args!("resolve {revision}"), &self.root, || opened.revparse_single(revision));
                object.ok().map(|object| object.id().to_string())
            }
            None => self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).text().ok(),
        }
    }

    /// The commit that is checked out. `None` before the first commit.
    pub fn head(&self) -> Option<CommitId> {
        self.commit_named("HEAD")
    }

    /// The commit that a revision names, as a person would type it.
    pub fn commit_named(&self, name: &str) -> Option<CommitId> {
        self.resolve(&format!("{name}^{{commit}}")).map(CommitId::new)
    }

    /// The tree that a revision names, as a person would type it.
    pub fn tree_named(&self, name: &str) -> Option<TreeId> {
        self.resolve(&format!("{name}^{{tree}}")).map(TreeId::new)
    }

    /// A commit's first parent, if it has one.
    pub fn first_parent(&self, commit: &CommitId) -> Option<CommitId> {
        self.commit_named(&format!("{commit}^"))
    }

    pub fn has_path(&self, revision: &impl TreeIsh, path: &RepoPath) -> bool {
        self.resolve(&format!("{}:{path}", revision.id())).is_some()
    }

    /// A revision's tree. `None` if this clone lacks it.
    pub fn tree_of(&self, revision: &impl TreeIsh) -> Option<TreeId> {
        self.tree_named(revision.id())
    }

    pub fn empty_tree(&self) -> Result<TreeId> {
        self.git(["mktree"]).text().map(TreeId::new)
    }

    /// Paths from the top of the repository, for the files below one of its folders.
    pub fn files_in(&self, tree: &impl TreeIsh, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let folder = if folder.as_str().is_empty() { "." } else { folder.as_str() };
        self.git(["ls-tree", "-r", "-z", "--name-only", tree.id(), "--", folder]).paths()
    }

    /// A folder's place in the repository.
    pub fn prefix_of(&self, folder: &Path) -> RepoPrefix {
        let below = folder.strip_prefix(&self.root).unwrap_or(Path::new(""));
        RepoPrefix::new(below.iter().map(OsStr::display))
    }
}
