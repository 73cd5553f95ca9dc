//! Where the checked-out work left another branch.

use super::{Repository, no_such_revision};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;

/// The usual names of a main branch, for a repository whose remote does not say.
const MAIN_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The last commit that some work shares with a revision.
pub struct Fork {
    /// The revision, as a person would type it.
    pub name: String,
    pub commit: CommitId,
}

impl Repository {
    pub fn fork_of(&self, commit: &CommitId, revision: &str) -> Result<Fork> {
        let other = self.commit_named(revision).ok_or_else(|| no_such_revision(revision))?;
        match self.git(["merge-base", other.as_str(), commit.as_str()]).answer(1)? {
            Some(commit) => Ok(Fork { name: revision.to_owned(), commit: CommitId::new(commit) }),
            None => Err(Error::usage(Code::WrongBase, format!("the work shares no history with `{revision}`"))
                .hint("in a shallow clone, run `git fetch --unshallow`; else name another revision with `--base`")),
        }
    }

    /// The fork with the main branch. Where the local branch and a remote's differ, it is the later one.
    pub fn fork_with_main(&self, head: &CommitId) -> Result<Fork> {
        let current = self.current_branch()?;
        let main = self.main_branch()?;
        let mut latest: Option<Fork> = None;
        for name in [format!("origin/{main}"), format!("upstream/{main}"), main] {
            // On the main branch itself, the work is what has not been pushed.
            let is_current = current.as_ref().is_some_and(|branch| branch.as_str() == name);
            if self.commit_named(&name).is_none() || (is_current && latest.is_some()) {
                continue;
            }
            let fork = self.fork_of(head, &name)?;
            let is_later = match &latest {
                Some(other) => other.commit != fork.commit && self.is_ancestor(&other.commit, &fork.commit)?,
                None => true,
            };
            if is_later {
                latest = Some(fork);
            }
        }
        latest.ok_or_else(no_main_branch)
    }

    /// The branch that the remote calls its default, else one of a usual name, else the only one.
    fn main_branch(&self) -> Result<String> {
        let default = self.git(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).answer(1)?;
        if let Some(name) = default.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/")) {
            return Ok(name.to_owned());
        }
        let exists = |name: &&str| {
            let places = [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")];
            places.iter().any(|place| self.commit_named(place).is_some())
        };
        if let Some(name) = MAIN_BRANCHES.into_iter().find(exists) {
            return Ok(name.to_owned());
        }
        let branches = self.git(["for-each-ref", "--count=2", "--format=%(refname:lstrip=2)", "refs/heads"]).text()?;
        if branches.lines().count() == 1 { Ok(branches) } else { Err(no_main_branch()) }
    }
}

fn no_main_branch() -> Error {
    Error::usage(Code::NoSuchRevision, "cannot tell which branch is the main one").hint("name it with `--base`")
}
