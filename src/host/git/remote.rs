//! Reads and moves refs on a remote. Every move is a compare-and-swap.

use std::time::Duration;

use super::{Call, Repository};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::host::env;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// One of a repository's remotes.
#[derive(Clone)]
pub struct Remote {
    repository: Repository,
    pub name: String,
    pub url: String,
    /// A header for HTTP, in place of git's own credentials.
    pub authorization: Option<String>,
}

/// One move of a ref. `from` is `None` for a ref that must not exist yet.
pub struct Swap<'a> {
    pub reference: &'a str,
    pub from: Option<&'a CommitId>,
    pub to: &'a CommitId,
}

/// How a set of moves ended.
pub enum Swapped {
    Done,
    /// Nothing moved, since this ref was not where it was expected.
    Overtaken(String),
}

impl Repository {
    pub fn remote(&self, name: &str) -> Result<Remote> {
        let url = self.git(["remote", "get-url", "--", name]).text().map_err(|_| {
            Error::usage(Code::NoSuchRemote, format!("git has no remote `{name}`")).hint("add it with `git remote add`")
        })?;
        Ok(Remote { repository: self.clone(), name: name.to_owned(), url, authorization: None })
    }

    /// The branch that is checked out. `None` on a detached head.
    pub fn current_branch(&self) -> Result<Option<BranchName>> {
        Ok(self.git(["symbolic-ref", "--quiet", "--short", "HEAD"]).answer(1)?.map(BranchName::new))
    }

    /// The current branch, or `HEAD` while that is detached.
    pub fn branch_or_head(&self) -> Result<BranchName> {
        Ok(self.current_branch()?.unwrap_or_else(|| BranchName::new("HEAD")))
    }

    pub fn is_branch_name(&self, name: &BranchName) -> Result<bool> {
        Ok(self.git(["check-ref-format", &name.reference()]).answer(1)?.is_some())
    }

    pub fn message_of(&self, commit: &CommitId) -> Result<String> {
        let raw = self.git(["cat-file", "commit", commit.as_str()]).at_most(1 << 16).text()?;
        Ok(raw.split_once("\n\n").unwrap_or_default().1.to_owned())
    }
}

impl Remote {
    fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        let mut call = self.repository.git(arguments).env("GIT_TERMINAL_PROMPT", "0").within(TIME_LIMIT);
        let Some(header) = &self.authorization else { return call };
        // In variables, since anyone can read a command line. The empty value drops a header that CI left there.
        let first: usize = env::var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        let key = format!("http.{}.extraHeader", self.url);
        for (place, value) in [(first, ""), (first + 1, header)] {
            call = call.env(&format!("GIT_CONFIG_KEY_{place}"), &key).env(&format!("GIT_CONFIG_VALUE_{place}"), value);
        }
        call.env("GIT_CONFIG_COUNT", (first + 2).to_string())
    }

    /// Each ref that a pattern matches, and its commit.
    pub fn list(&self, patterns: &[&str]) -> Result<Vec<(String, CommitId)>> {
        let listed = self.git(["ls-remote", "--", &self.name]).args(patterns).text()?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(id, name)| (name.into(), CommitId::new(id)))
            .collect())
    }

    pub fn tip(&self, reference: &str) -> Result<Option<CommitId>> {
        Ok(self.list(&[reference])?.into_iter().find(|(name, _)| name == reference).map(|(_, commit)| commit))
    }

    /// A ref's commit on the remote, fetched if this clone lacks it.
    pub fn fetch_tip(&self, reference: &str) -> Result<Option<CommitId>> {
        for _ in 0..5 {
            let Some(tip) = self.tip(reference)? else { return Ok(None) };
            if self.repository.tree_of(&tip).is_none() {
                let options = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--no-auto-gc"];
                self.git(options).args(["--no-recurse-submodules", "--", &self.name, reference]).run()?;
            }
            if self.repository.tree_of(&tip).is_some() {
                return Ok(Some(tip));
            }
        }
        Err(Error::failed(Code::Git, format!("{reference} keeps moving on {}", self.name))
            .hint("run the command again"))
    }

    pub fn default_branch(&self) -> Result<Option<BranchName>> {
        let listed = self.git(["ls-remote", "--symref", "--", &self.name, "HEAD"]).text()?;
        Ok(listed.strip_prefix("ref: refs/heads/").and_then(|rest| Some(BranchName::new(rest.split_once('\t')?.0))))
    }

    /// Moves all of the refs or none. Where the push fails, the remote is asked what became of it.
    pub fn swap(&self, swaps: &[Swap<'_>]) -> Result<Swapped> {
        let lease = |swap: &Swap<'_>| {
            format!("--force-with-lease={}:{}", swap.reference, swap.from.map_or("", CommitId::as_str))
        };
        // No hook runs, since it would see the token.
        let push =
            self.git(["push", "--quiet", "--atomic", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"]);
        let moves = swaps.iter().map(|swap| format!("{}:{}", swap.to, swap.reference));
        let Err(failure) = push.args(swaps.iter().map(lease)).args(["--", &self.name]).args(moves).run() else {
            return Ok(Swapped::Done);
        };
        self.outcome_after(failure, swaps)
    }

    /// Asks the remote what became of a push that failed.
    fn outcome_after(&self, failure: Error, swaps: &[Swap<'_>]) -> Result<Swapped> {
        let references: Vec<&str> = swaps.iter().map(|swap| swap.reference).collect();
        let listed = self.list(&references).map_err(|_| Error::unknown_effect(&failure.message))?;
        let tip = |swap: &Swap<'_>| listed.iter().find(|(name, _)| name == swap.reference).map(|(_, id)| id);
        if swaps.iter().all(|swap| tip(swap) == Some(swap.to)) {
            return Ok(Swapped::Done);
        }
        match swaps.iter().find(|swap| tip(swap) != swap.from) {
            Some(swap) => Ok(Swapped::Overtaken(swap.reference.into())),
            None => Err(failure),
        }
    }
}
