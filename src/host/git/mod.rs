//! Git. Reads go through libgit2 where it can open the repository; all else runs the user's `git`.

mod call;
mod diff;
mod snapshot;

use std::path::{Path, PathBuf};

pub use call::Call;
pub use diff::Change;

use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the work tree.
    pub root: PathBuf,
    git_dir: PathBuf,
}

impl Repository {
    pub fn discover(start: &Path) -> Result<Self> {
        if let Ok(opened) = git2::Repository::discover(start)
            && let Some(root) = opened.workdir()
        {
            return Ok(Self { root: super::fs::canonical(root)?, git_dir: opened.path().to_owned() });
        }
        let found = Call::new(start, ["rev-parse", "--show-toplevel", "--absolute-git-dir"]).text();
        let found = found.map_err(|error| match error.code.as_str() {
            "git" => {
                Error::usage("no-repository", format!("this needs a git repository: {error}")).hint("run `git init`")
            }
            _ => error,
        })?;
        let mut paths = found.lines().map(PathBuf::from);
        let mut next = || paths.next().unwrap_or_default();
        Ok(Self { root: next(), git_dir: next() })
    }

    /// Makes a repository of a folder.
    pub fn init(folder: &Path) -> Result<Self> {
        Call::new(folder, ["init", "--quiet", "--template="]).run()?;
        Self::discover(folder)
    }

    pub fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        Call::new(&self.root, arguments)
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
