//! Asks a remote whether it would take a push, and changes nothing there.
//!
//! `git push --dry-run` never reaches the server's hooks and rules. So the branch is pushed for real, in one atomic push
//! with a second branch below its name. The server puts both to its hooks, and then stores neither, since no repository
//! can hold both `a` and `a/b`.

use std::path::PathBuf;

use super::remote::{Remote, Swap};
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::text;
use crate::host::fs;

/// What a server says of a ref that it did not store only because of the other one.
const NOT_ITS_FAULT: [&str; 4] = ["atomic", "cannot lock ref", "at the same time", "conflict"];

impl Remote {
    /// Gives what the remote says against this move of a branch, or `None` if it would take it.
    /// It fails if no push gets as far as the remote's rules.
    pub fn objection_to(&self, swap: Swap<'_>) -> Result<Option<String>> {
        if swap.from == Some(swap.to) {
            return Ok(None);
        }
        if let Some(other) = self.branch_in_the_way_of(swap.reference)? {
            return Ok(Some(format!("git cannot hold it beside {other}")));
        }
        let below = format!("{}/trial", swap.reference);
        let swaps = [swap, Swap { reference: &below, from: None, to: swap.to }];
        let Err(failure) = self.push(&swaps) else { return self.undo(&swaps).map(|()| None) };
        let Some(reason) = reason_for(swap.reference, &failure) else { return Err(failure) };
        if NOT_ITS_FAULT.iter().any(|words| reason.contains(words)) {
            return Ok(None);
        }
        // One answer for both may be about the second name alone. Only a new branch can safely be tried by itself.
        if swap.from.is_none() {
            return self.objection_to_lone(swap);
        }
        let is_about_this_one = reason_for(&below, &failure).is_some_and(|other| other.contains("atomic"));
        Ok(is_about_this_one.then(|| remote_s_words(swap.reference, &failure)))
    }

    /// Pushes a new branch, and deletes it if the remote takes it.
    fn objection_to_lone(&self, swap: Swap<'_>) -> Result<Option<String>> {
        let note = self.note_of(swap.reference);
        fs::write(&note, swap.to.as_str())?;
        if let Err(failure) = self.push(&[swap]) {
            if reason_for(swap.reference, &failure).is_none() {
                return Err(failure);
            }
            fs::remove(&note)?;
            return Ok(Some(remote_s_words(swap.reference, &failure)));
        }
        // Where nothing may be deleted, the branch stays for the work that follows, and the note says whose it is.
        if self.undo(&[swap]).is_ok() {
            fs::remove(&note)?;
        }
        Ok(None)
    }

    /// The commit at which a trial from this clone may have left a branch.
    pub fn left_by_trial(&self, reference: &str) -> Result<Option<CommitId>> {
        Ok(fs::read_text(&self.note_of(reference), fs::MIB)?.map(|note| CommitId::new(note.content)))
    }

    fn note_of(&self, reference: &str) -> PathBuf {
        let name = text::sha256(format!("{} {reference}", self.name));
        self.repository.state_dir().join("trial-pushes").join(&name[..16])
    }

    /// A branch whose name is a folder of this one's, or lies below it. The trial alone would not tell it from its own.
    fn branch_in_the_way_of(&self, reference: &str) -> Result<Option<String>> {
        let below = format!("{reference}/*");
        let mut patterns: Vec<&str> = reference.match_indices('/').skip(2).map(|(end, _)| &reference[..end]).collect();
        patterns.push(&below);
        let is_inside = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        let mut names = self.list(&patterns)?.into_iter().map(|(name, _)| name);
        Ok(names.find(|name| is_inside(name, reference) || is_inside(reference, name)))
    }
}

/// The reason in git's line on a branch that was not pushed: ` ! [remote rejected] 1a2b -> name (reason)`.
fn reason_for<'a>(reference: &str, failure: &'a Error) -> Option<&'a str> {
    let opening = format!(" -> {} (", reference.trim_start_matches("refs/heads/"));
    failure.message.lines().find_map(|line| line.split_once(&opening)?.1.trim_end().strip_suffix(')'))
}

/// What the remote printed, and its reason, in one line.
fn remote_s_words(reference: &str, failure: &Error) -> String {
    let printed = failure.message.lines().filter_map(|line| Some(line.split_once("remote: ")?.1));
    let printed = text::shorten(&text::one_line(&Vec::from_iter(printed).join(" ")), 600);
    format!("{printed} ({})", reason_for(reference, failure).unwrap_or_default()).trim_start().to_owned()
}
