//! Brings a candidate up to date before its steps: with a person's edits, and with the base that it should now have.

use super::context::RunContext;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::engine::Actor;
use crate::host::git::Author;
use crate::run::checkouts::{Account, SandboxedCheckout};
use crate::run::planning::stack;
use crate::store::record::Candidate;

/// What a person edited in `try`, as commits that no branch has yet.
pub struct HandEdits {
    /// The edits alone, on the commit that `try` opened.
    pub edits: CommitId,
    /// The candidate with the edits.
    pub merged: CommitId,
    pub editor: String,
}

/// Commits what was edited in the checkout that `try` opened, and keeps a copy of what that leaves out.
/// `None` if there is nothing to commit.
pub fn commit_hand_edits(
    context: &RunContext<'_>,
    trial: &SandboxedCheckout<'_>,
    tip: &CommitId,
    actor: Actor,
) -> Result<Option<HandEdits>> {
    let repository = &context.environment.repository;
    let id = &context.id;
    let Some(opened_at) = trial.commit() else { return Ok(None) };
    let Account { tree, left_out, .. } = trial.account_since(opened_at)?;
    trial.keep(id, &left_out)?;
    if repository.tree_of(opened_at).as_ref() == Some(&tree) {
        return Ok(None);
    }
    let author = if actor == Actor::Human { Author::User } else { Author::Factory };
    let message = format!("{id}: edited by hand");
    let edits = repository.commit(&tree, &[opened_at], &message, author)?;
    let merge = repository.merge(opened_at, &edits, tip)?;
    if let Some(path) = merge.conflicts.first() {
        let why = format!("your edit of {path} conflicts with what the candidate has since become");
        let folder = trial.directory();
        return Err(Error::refused(Code::Conflict, why).hint(format!(
            "undo it in {}, and open the candidate again with `{}`",
            folder.display(),
            id.command("try")
        )));
    }
    let merged = if opened_at == tip {
        edits.clone()
    } else {
        repository.commit(&merge.tree, &[tip, &edits], &message, author)?
    };
    let editor = match repository.user()? {
        Some((name, _)) if actor == Actor::Human => name,
        _ => actor.to_string(),
    };
    Ok(Some(HandEdits { edits, merged, editor }))
}

/// A candidate's change, carried over to a new base in a commit that no branch has yet.
#[derive(Debug)]
pub struct Restacked {
    pub commit: CommitId,
    /// The files that are left with conflict markers.
    pub conflicts: Vec<RepoPath>,
}

/// Carries the change over, keeping the old commits as a parent. `None` if the new base has the same code as the old.
pub fn restack(context: &RunContext<'_>, candidate: &Candidate, onto: &CommitId) -> Result<Option<Restacked>> {
    let repository = &context.environment.repository;
    let Candidate { base, commit, .. } = candidate;
    if stack::same_code(&context.environment.project, repository, base, onto)? {
        return Ok(None);
    }
    context.progress.phase("restack");
    let merged = repository.merge(base, commit, onto)?;
    let commit = if commit == base {
        onto.clone()
    } else {
        repository.commit(&merged.tree, &[onto, commit], "Move to a new base", Author::Factory)?
    };
    Ok(Some(Restacked { commit, conflicts: merged.conflicts }))
}
