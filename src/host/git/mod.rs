//! Git. Reads go through libgit2 where it can open the repository; all else runs the user's `git`.

mod advance;
mod call;
mod checkout;
mod diff;
mod objects;
mod snapshot;

use std::path::{Path, PathBuf};

pub use call::Call;
pub use checkout::{Checkout, exact_pattern};
pub use diff::Change;
pub use objects::{Author, MAX_TEXT_BYTES};

use super::fs;
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the work tree.
    pub root: PathBuf,
    git_dir: PathBuf,
    /// What all of its work trees share.
    pub common_dir: PathBuf,
}

impl Repository {
    pub fn discover(start: &Path) -> Result<Self> {
        if let Ok(opened) = git2::Repository::discover(start)
            && let Some(root) = opened.workdir()
        {
            let common_dir = fs::canonical(opened.commondir())?;
            return Ok(Self { root: fs::canonical(root)?, git_dir: opened.path().to_owned(), common_dir });
        }
        let found = Call::new(
            start,
            ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"],
        )
        .text();
        let found = found.map_err(|error| match error.code.as_str() {
            "git" => {
                Error::usage("no-repository", format!("this needs a git repository: {error}")).hint("run `git init`")
            }
            _ => error,
        })?;
        let mut paths = found.lines().map(PathBuf::from);
        let mut next = || paths.next().unwrap_or_default();
        Ok(Self { root: next(), git_dir: next(), common_dir: next() })
    }

    /// Makes a repository of a folder.
    pub fn init(folder: &Path) -> Result<Self> {
        Call::new(folder, ["init", "--quiet", "--template="]).run()?;
        Self::discover(folder)
    }

    pub fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        Call::new(&self.root, arguments)
    }

    pub fn objects(&self) -> PathBuf {
        self.common_dir.join("objects")
    }

    /// A small file of the git directory.
    fn own_file(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(&self.common_dir.join(name), 16 * fs::MIB).ok()?
    }

    /// Its objects, and those that it borrows.
    pub fn object_folders(&self) -> Vec<PathBuf> {
        let borrowed = String::from_utf8(self.own_file("objects/info/alternates").unwrap_or_default());
        borrowed.unwrap_or_default().lines().chain([""]).map(|line| self.objects().join(line)).collect()
    }

    /// `None` for what libgit2 cannot read, such as reftable and SHA-256 repositories.
    fn fast(&self) -> Option<git2::Repository> {
        git2::Repository::open(&self.git_dir).ok()
    }

    /// The id of the object that a revision names, if it is here.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        match self.fast() {
            Some(opened) => opened.revparse_single(revision).ok().map(|object| object.id().to_string()),
            None => self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).text().ok(),
        }
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<String> {
        self.resolve("HEAD^{commit}")
    }

    pub fn tree_of(&self, revision: &str) -> Option<String> {
        self.resolve(&format!("{revision}^{{tree}}"))
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.git(["mktree"]).text()
    }

    /// Paths from the top of the repository, for the files below one of its folders.
    pub fn files_in(&self, tree: &str, folder: &str) -> Result<Vec<String>> {
        self.git(["ls-tree", "-r", "-z", "--name-only", tree, "--", folder]).fields()
    }

    /// A folder's path from the top of the repository, with a closing `/` unless it is the top.
    pub fn prefix_of(&self, folder: &Path) -> String {
        let below = folder.strip_prefix(&self.root).unwrap_or(Path::new(""));
        below.iter().map(|part| format!("{}/", part.display())).collect()
    }
}
