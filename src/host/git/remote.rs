//! Reads and moves refs on a remote. Every move is a compare-and-swap.

use std::time::Duration;

use super::ssh::Ssh;
use super::{Call, Repository};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::host::env;
use crate::host::http::Url;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// One of a repository's remotes.
#[derive(Clone)]
pub struct Remote {
    pub(super) repository: Repository,
    pub name: String,
    /// Where it is, after any `insteadOf`. Of a remote with two URLs, this is the one to push to.
    pub url: String,
    /// That URL as the user wrote it.
    pub typed_url: String,
    /// What git is given to read its refs: its name, unless that leads somewhere else.
    source: String,
    pub ssh: Ssh,
    pub authorization: Option<Authorization>,
}

/// A header for HTTP, in place of git's own credentials.
#[derive(Clone)]
pub struct Authorization {
    /// Where it is sent.
    pub url: Url,
    pub header: String,
    /// Git goes on sending the header to wherever a redirect leads.
    pub follows_redirect: bool,
}

/// One move of a ref. `from` is `None` for a ref that must not exist yet.
#[derive(Clone, Copy)]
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
    /// A remote, as the place that pushes to it arrive at.
    pub fn remote(&self, name: &str) -> Result<Remote> {
        let url = self.git(["remote", "get-url", "--push", "--", name]).text().map_err(|_| {
            Error::usage(Code::NoSuchRemote, format!("git has no remote `{name}`")).hint("add it with `git remote add`")
        })?;
        let typed_url = match self.setting(&format!("remote.{name}.pushurl"))? {
            Some(typed) => typed,
            None => self.setting(&format!("remote.{name}.url"))?.unwrap_or_else(|| url.clone()),
        };
        let source = if self.url_read_for(name)? == url { name.to_owned() } else { url.clone() };
        let ssh = Ssh::chosen(self.setting("core.sshCommand")?, &self.root);
        Ok(Remote { repository: self.clone(), name: name.to_owned(), url, typed_url, source, ssh, authorization: None })
    }

    fn setting(&self, key: &str) -> Result<Option<String>> {
        self.git(["config", "--get", key]).answer(1)
    }

    /// The URL that git reads from when it is given a remote's name, or a URL.
    fn url_read_for(&self, source: &str) -> Result<String> {
        self.git(["ls-remote", "--get-url", "--", source]).text()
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
    /// The repository's remote of that name, to read from.
    pub fn sibling(&self, name: &str) -> Result<Option<Self>> {
        let Some(typed_url) = self.repository.setting(&format!("remote.{name}.url"))? else { return Ok(None) };
        Ok(Some(Self { typed_url, ..self.elsewhere(name, name)? }))
    }

    /// Another place to read from, which messages call by this name.
    pub fn elsewhere(&self, name: &str, source: &str) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            url: self.repository.url_read_for(source)?,
            typed_url: source.to_owned(),
            source: source.to_owned(),
            authorization: None,
            ..self.clone()
        })
    }

    fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        let call = self.repository.git(arguments).env("GIT_TERMINAL_PROMPT", "0").within(TIME_LIMIT);
        let mut call = self.ssh.without_prompts(call);
        let Some(Authorization { url, header, follows_redirect }) = &self.authorization else { return call };
        // The empty value drops a header that CI left there.
        let mut settings = vec![("extraHeader", ""), ("extraHeader", header)];
        if !follows_redirect {
            settings.push(("followRedirects", "false"));
        }
        // In variables, since anyone can read a command line.
        let first: usize = env::var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        for (place, (key, value)) in (first..).zip(&settings) {
            call = call.env(&format!("GIT_CONFIG_KEY_{place}"), format!("http.{}.{key}", url.as_str()));
            call = call.env(&format!("GIT_CONFIG_VALUE_{place}"), value);
        }
        call.env("GIT_CONFIG_COUNT", (first + settings.len()).to_string())
    }

    /// Each ref that a pattern matches, and its commit.
    pub fn list(&self, patterns: &[&str]) -> Result<Vec<(String, CommitId)>> {
        let listed = self.git(["ls-remote", "--", &self.source]).args(patterns).text().map_err(with_way_in)?;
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
                self.git(options).args(["--no-recurse-submodules", "--", &self.source, reference]).run()?;
            }
            if self.repository.tree_of(&tip).is_some() {
                return Ok(Some(tip));
            }
        }
        Err(Error::failed(Code::Git, format!("{reference} keeps moving on {}", self.name))
            .hint("run the command again"))
    }

    pub fn default_branch(&self) -> Result<Option<BranchName>> {
        let listed = self.git(["ls-remote", "--symref", "--", &self.source, "HEAD"]).text().map_err(with_way_in)?;
        Ok(listed.strip_prefix("ref: refs/heads/").and_then(|rest| Some(BranchName::new(rest.split_once('\t')?.0))))
    }

    /// Moves all of the refs or none. Where the push fails, the remote is asked what became of it.
    pub fn swap(&self, swaps: &[Swap<'_>]) -> Result<Swapped> {
        match self.push(swaps) {
            Ok(()) => Ok(Swapped::Done),
            Err(failure) => self.outcome_after(failure, swaps),
        }
    }

    pub(super) fn push(&self, swaps: &[Swap<'_>]) -> Result<()> {
        self.push_moves(swaps.iter().map(|swap| (swap.reference, swap.from, Some(swap.to))))
    }

    /// Moves refs back. One that did not exist before is deleted.
    pub(super) fn undo(&self, swaps: &[Swap<'_>]) -> Result<()> {
        self.push_moves(swaps.iter().map(|swap| (swap.reference, Some(swap.to), swap.from)))
    }

    /// Each move is a ref, where it must be now, and where it goes.
    fn push_moves<'a>(
        &self,
        moves: impl Iterator<Item = (&'a str, Option<&'a CommitId>, Option<&'a CommitId>)>,
    ) -> Result<()> {
        // No hook runs, since it would see the token.
        let mut push =
            self.git(["push", "--quiet", "--atomic", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"]);
        let mut refspecs = Vec::new();
        for (reference, from, to) in moves {
            push = push.args([format!("--force-with-lease={reference}:{}", from.map_or("", CommitId::as_str))]);
            refspecs.push(format!("{}:{reference}", to.map_or("", CommitId::as_str)));
        }
        push.args(["--", &self.name]).args(refspecs).run().map_err(with_way_in)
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

/// Gives a failure to get in at all the hint for its cause.
fn with_way_in(failure: Error) -> Error {
    let says = |signs: &[&str]| signs.iter().any(|sign| failure.message.contains(sign));
    let hint = if says(&["Host key verification failed"]) {
        "SSH may ask nothing here: run `git fetch` once, check the host's key, and accept it"
    } else if says(&["Permission denied (", "passphrase"]) {
        "SSH may ask nothing here: load a key that may push with `ssh-add`, or give the remote its HTTPS URL"
    } else if says(&["could not read Username", "could not read Password", "Authentication failed"]) {
        "git may ask nothing here: set the forge's token, or store a login with a credential helper"
    } else if says(&["error: 403", "denied to ", "not allowed to push", "read only", "read-only"]) {
        "use a token or a key that may push; or fork the repository, and name the fork's remote with `--remote`"
    } else if says(&["returned error: 30"]) {
        "the repository has moved, and the token does not follow: correct the URL with `git remote set-url`"
    } else {
        return failure;
    };
    failure.hint(hint)
}
