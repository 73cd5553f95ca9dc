//! Takes an accepted change out of the checkout, by the record of its files, which outlasts a squash or a rebase.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::config::project::Project;
use crate::host::git::{Author, Repository};
use crate::spec::SpecId;
use crate::store::record::{Acceptance, AcceptedChange, BRANCH_PREFIX, Trace};

/// What became of the code of an acceptance that was undone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CodeFate {
    /// It is out of the files and the index.
    TakenOut,
    /// It was out already, as after `git revert`.
    Absent,
    /// It is left as it is, as was asked, or since no record lists its files.
    Left,
}

/// What was done to the code.
pub(super) struct UndoneCode {
    pub fate: CodeFate,
    pub files: Vec<RepoPath>,
    /// The patch id of the accepted change.
    pub change_id: Option<String>,
    /// The branch that keeps work which no commit had.
    pub kept_on: Option<BranchName>,
}

impl UndoneCode {
    pub fn untouched(fate: CodeFate) -> Self {
        Self { fate, files: Vec::new(), change_id: None, kept_on: None }
    }
}

/// The accepted work of one spec, and the commit that the user is on.
struct AcceptedWork<'a> {
    repository: &'a Repository,
    id: &'a SpecId,
    changes: &'a [AcceptedChange],
    head: CommitId,
    head_tree: TreeId,
}

/// Reverses an acceptance's change in the files and the index. It changes nothing if that fails, and can be done again.
pub(super) fn undo(project: &Project, id: &SpecId, acceptance: &Acceptance, trace: &Trace) -> Result<UndoneCode> {
    if acceptance.changes.is_empty() {
        return Ok(UndoneCode::untouched(if acceptance.tree.is_some() { CodeFate::Absent } else { CodeFate::Left }));
    }
    let repository = &project.repository()?;
    let (Some(head), Some(head_tree)) = (repository.head(), repository.tree_named("HEAD")) else {
        return Err(by_hand(id, Code::NoCommit, "there is no commit to take its change out of"));
    };
    let work = AcceptedWork { repository, id, changes: &acceptance.changes, head, head_tree };
    let (before, after) = work.sides(acceptance, trace).map_err(|error| match error.code {
        Code::Git => by_hand(id, Code::NoCandidate, &format!("this clone lacks its files as they were ({error})")),
        _ => error,
    })?;

    let (present, is_uncommitted) = work.head_with_work(project, &after)?;
    let present = work.commit(&present)?;
    let undone = repository.merge(&work.commit(&after)?, &work.commit(&before)?, &present)?;
    if let Some(path) = undone.conflicts.first() {
        return Err(by_hand(id, Code::Conflict, &format!("later changes to {path} build on it")));
    }
    let change_id = Some(repository.change_id(&before, &after, &[], &[])?);

    let kept_on = if is_uncommitted { Some(work.keep(&present)?) } else { None };
    repository.switch_files(&present, &undone.tree, &[], || Ok(())).map_err(|error| match error.code {
        Code::LocalEdits => {
            error.hint(format!("commit your changes first; or, to leave the code as it is, {}", keep_code(id)))
        }
        _ => error,
    })?;
    let earlier = if is_uncommitted { &present } else { &work.head };
    let files: Vec<RepoPath> =
        repository.changes(earlier, &undone.tree, &[])?.into_iter().map(|change| change.path).collect();
    let fate = if files.is_empty() { CodeFate::Absent } else { CodeFate::TakenOut };
    Ok(UndoneCode { fate, files, change_id, kept_on })
}

impl AcceptedWork<'_> {
    /// The trees before and after the change. They are made from where the work began, so that git sees later renames.
    fn sides(&self, acceptance: &Acceptance, trace: &Trace) -> Result<(TreeId, TreeId)> {
        let Self { repository, changes, head_tree, .. } = self;
        let start = match &acceptance.run {
            Some(run) => repository.commit_named(run.onto.as_str()).and_then(|onto| repository.tree_of(&onto)),
            None => trace.base().and_then(|base| base.tree_in(repository)),
        };
        let start = start.as_ref().unwrap_or(head_tree);
        let accepted = acceptance.tree.as_ref().and_then(|tree| repository.tree_of(tree));
        let accepted = accepted.as_ref().unwrap_or(head_tree);

        let before = changes.iter().map(|change| (&change.path, &change.before));
        let after = changes.iter().map(|change| (&change.path, &change.blob));
        Ok((
            repository.tree_with_blobs(start, before, &[start, accepted])?,
            repository.tree_with_blobs(start, after, &[accepted, start])?,
        ))
    }

    /// HEAD's tree with the part of the work that it lacks, and whether the checkout holds any of that part.
    fn head_with_work(&self, project: &Project, after: &TreeId) -> Result<(TreeId, bool)> {
        let repository = self.repository;
        let in_head = repository.blobs_in(&self.head_tree)?;
        let on_disk = repository.blobs_in(&project.snapshot(repository)?)?;
        let is_on_disk = |change: &AcceptedChange| on_disk.get(&change.path) == change.blob.as_ref();

        let mut lacking = Vec::new();
        for change in self.changes {
            let committed = in_head.get(&change.path);
            // A new file that is in neither place may have been committed, and then moved.
            let is_edited_since = committed == change.before.as_ref() && on_disk.get(&change.path) != committed;
            if committed != change.blob.as_ref() && (is_on_disk(change) || is_edited_since) {
                lacking.push(change);
            }
        }
        let files = lacking.iter().map(|change| (&change.path, &change.blob));
        let tree = repository.tree_with_blobs(&self.head_tree, files, &[after])?;
        Ok((tree, lacking.into_iter().any(is_on_disk)))
    }

    fn commit(&self, tree: &TreeId) -> Result<CommitId> {
        self.repository.commit(
            tree,
            &[&self.head],
            &format!("The work on {}, as it was accepted", self.id),
            Author::Factory,
        )
    }

    /// Puts a commit on the first branch that is free, or that has the same files.
    fn keep(&self, commit: &CommitId) -> Result<BranchName> {
        let repository = self.repository;
        let mut number = 1;
        loop {
            let branch = BranchName::new(format!("{BRANCH_PREFIX}reopened.{}", self.id.numbered(number).slug()));
            let Some(tip) = repository.branch_tip(&branch) else {
                repository.move_branch(&branch, None, commit)?;
                return Ok(branch);
            };
            if repository.tree_of(&tip) == repository.tree_of(commit) {
                return Ok(branch);
            }
            number += 1;
        }
    }
}

fn by_hand(id: &SpecId, code: Code, why: &str) -> Error {
    Error::refused(code, why).hint(format!("{}, and take out by hand what should go", keep_code(id)))
}

fn keep_code(id: &SpecId) -> String {
    format!("run `{}`", id.command("reopen --keep-code --reason TEXT"))
}
