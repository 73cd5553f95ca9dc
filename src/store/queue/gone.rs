//! The way back to a spec that git took out of the checkout.

use std::path::Path;

use super::copies::{committed_text, word};
use super::{Entry, State};
use crate::base::code::Code;
use crate::base::error::Error;
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec::{self, SpecId};
use crate::store::attachments;
use crate::store::record::{Acceptance, LastSeen, LocalCopy};

/// The error for an id that no spec has any more, if this checkout has a copy of that spec.
pub(super) fn with_copy(project: &Project, id: &SpecId) -> Option<Error> {
    let kept = LocalCopy::of(project, id)?.spec_file()?;
    let file_name = kept.file_name()?.to_str()?;
    let last_seen = LastSeen::of(project, id);
    let state = last_seen.as_ref().map_or(State::Inbox, |seen| seen.state);
    if state == State::Archive
        && let Some(error) = reverted(project, id)
    {
        return Some(error);
    }
    if is_stashed(project, &state.path_of(file_name)) {
        return Some(gone(id, "it is in your latest stash", "git stash pop"));
    }
    if let Some(branch) = last_seen.and_then(|seen| seen.branch)
        && project.repository().ok()?.current_branch().ok()?.as_ref() != Some(&branch)
    {
        let switch = format!("git switch {}", text::shell_word(branch.as_str()));
        return Some(gone(id, &format!("it is on the branch {branch}"), &switch));
    }
    let command = with_inbox(project, copy_command(project, &kept, &State::Inbox.path_of(file_name)));
    Some(gone(id, "its file is gone, and the factory has a copy", &command))
}

/// The same, if a commit of this branch undid the spec's acceptance. Any clone can tell that.
pub(super) fn reverted(project: &Project, id: &SpecId) -> Option<Error> {
    let repository = project.repository().ok()?;
    let prefix = repository.prefix_of(&project.root);
    let record_path = prefix.join(&Acceptance::path(id));
    let revert = repository.deletion_of(&record_path).ok()??;
    let before = repository.first_parent(&revert)?;
    let record: Acceptance = serde_json::from_str(&repository.text_at(&before, &record_path).ok()??).ok()?;
    let archived = record.path_in_archive()?;
    if !repository.has_path(&before, &prefix.join(&archived)) {
        return None;
    }
    let source = format!("{before:.12}:{}", prefix.join(&archived));
    let target = word(project, &State::Inbox.path_of(text::file_name(&archived)));
    let command = with_inbox(project, format!("git cat-file --filters {} > {target}", text::shell_word(&source)));
    Some(gone(id, &format!("commit {revert:.10} undid its acceptance"), &command))
}

/// A warning for a spec that git returned to its committed text, from a later one that the factory worked on.
pub fn later_text(project: &Project, entry: &Entry) -> Option<Finding> {
    if entry.state != State::Inbox {
        return None;
    }
    let kept = LocalCopy::of(project, &entry.spec.id)?.spec_file()?;
    let later =
        attachments::parse_with(&project.root, &fs::read_text(&kept, spec::MAX_BYTES).ok()??.content, entry.stem());
    let parts = later.intent().changed_parts(&entry.spec.intent())?;
    let last_seen = LastSeen::of(project, &entry.spec.id)?;
    if last_seen.state == State::Inbox || last_seen.branch.is_some() || later.title != entry.spec.title {
        return None;
    }
    committed_text(project, &project.repository().ok()?, entry)?;
    let message = format!("this is the committed text, and the factory last worked on another ({parts})");
    let hint =
        format!("to go on with the text that was last worked on, run `{}`", copy_command(project, &kept, &entry.path));
    Some(Finding::warning(Code::Reverted, 1, message).at(&entry.path).hint(hint))
}

fn gone(id: &SpecId, why: &str, command: &str) -> Error {
    Error::usage(Code::NoSuchSpec, format!("no spec is named `{id}`: {why}"))
        .hint(format!("get it back with `{command}`"))
}

fn is_stashed(project: &Project, path: &ProjectPath) -> bool {
    let Ok(repository) = project.repository() else { return false };
    let path = repository.prefix_of(&project.root).join(path);
    let has = |revision| repository.commit_named(revision).is_some_and(|commit| repository.has_path(&commit, &path));
    // A stash's first parent is the commit that it was made on, and its third holds the untracked files.
    has("refs/stash^3") || (has("refs/stash") && !has("refs/stash^1"))
}

fn copy_command(project: &Project, kept: &Path, target: &ProjectPath) -> String {
    format!("cp {} {}", text::shell_word(&kept.to_string_lossy()), word(project, target))
}

/// Git removes a folder with its last file.
fn with_inbox(project: &Project, command: String) -> String {
    let inbox = State::Inbox.folder();
    if project.path(&inbox).is_dir() { command } else { format!("mkdir -p {} && {command}", word(project, &inbox)) }
}
