//! Archive: accepts a spec on green receipts for exactly the present tree.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Factory, LockedSpec, Moved, Request};
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text;
use crate::engine::ApprovedTransition;
use crate::factory::lifecycle::{Act, Checks};
use crate::host::git::{Change, Repository};
use crate::proof::{Receipt, SigningKey, Subject, Verdict};
use crate::spec::{Check, Spec};
use crate::store::queue::State;
use crate::store::record::{Acceptance, AcceptedChange};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Archived {
    #[serde(flatten)]
    pub moved: Moved,
    pub record_path: ProjectPath,
    /// Files that changed while the checks ran. What was accepted is the tree before that.
    pub changed_during_checks: Vec<RepoPath>,
    /// The commit that holds a candidate, its spec and its records.
    pub commit: Option<CommitId>,
    /// The branch that got the commit. None if HEAD is detached, or nothing was committed.
    pub branch: Option<BranchName>,
    /// Whether they were put in the index instead.
    pub staged: bool,
}

impl Archived {
    /// Where the commit went, as a person would say it.
    pub fn branch_name(&self) -> &str {
        self.branch.as_ref().map_or("a detached HEAD", BranchName::as_str)
    }

    /// The result for work in the checkout, which is neither committed nor staged.
    fn in_checkout(moved: Moved, changed_during_checks: Vec<RepoPath>) -> Self {
        let record_path = Acceptance::path(&moved.id);
        Self { moved, record_path, changed_during_checks, commit: None, branch: None, staged: false }
    }
}

/// The checkout's tree, and the receipts for it.
struct CheckedTree {
    tree: TreeId,
    receipts: Vec<Receipt>,
    key: SigningKey,
    /// Whether the checks had to run, so that the receipts are not yet on record.
    is_fresh: bool,
    changed_during_checks: Vec<RepoPath>,
}

impl Factory {
    /// Accepts the work in the checkout. For a spec that is accepted already, it does nothing.
    pub fn archive(&self, name: &str, request: &Request, starting: &mut dyn FnMut(&Check)) -> Result<Archived> {
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(name)?;
        let spec = locked_spec.entry.spec.clone();
        if locked_spec.entry.state == State::Archive && Acceptance::read(&self.project, &spec.id)?.is_some() {
            let path = locked_spec.entry.path;
            let moved = Moved { id: spec.id, from: State::Archive, state: State::Archive, path, waived: None };
            return Ok(Archived::in_checkout(moved, Vec::new()));
        }
        locked_spec.decide(Act::Archive, request, Checks::NotYetRun)?;
        let last_receipts = locked_spec.trace.last_receipts(&self.project);
        drop(locked_queue);

        let repository = self.project.repository()?;
        let checked = self.check_unless_green(&repository, &spec, last_receipts, starting)?;

        // The spec is read again, since it may have been edited while the checks ran.
        let locked_queue = self.locked_queue()?;
        locked_queue.locked_spec(spec.id.as_str())?.accept_checkout(&repository, request, checked)
    }

    fn check_unless_green(
        &self,
        repository: &Repository,
        spec: &Spec,
        last_receipts: Vec<Receipt>,
        starting: &mut dyn FnMut(&Check),
    ) -> Result<CheckedTree> {
        let key = SigningKey::load_or_create()?;
        let tree = self.project.snapshot(repository)?;
        let checks = self.suite(spec)?.checks();
        let is_green = repository.tree_tells_all()
            && Verdict::of(&last_receipts, &checks, &Subject::of(spec, &tree), &key) == Verdict::Green;
        if is_green {
            let changed_during_checks = Vec::new();
            return Ok(CheckedTree { tree, receipts: last_receipts, key, is_fresh: false, changed_during_checks });
        }
        let receipts = self.check_in_place(spec, &checks, &tree, &key, starting)?;
        let changes = repository.changes(&tree, &self.project.snapshot(repository)?, &[])?;
        let changed_during_checks = changes.into_iter().map(|change| change.path).collect();
        Ok(CheckedTree { tree, receipts, key, is_fresh: true, changed_during_checks })
    }
}

impl LockedSpec<'_> {
    fn accept_checkout(
        &mut self,
        repository: &Repository,
        request: &Request,
        checked: CheckedTree,
    ) -> Result<Archived> {
        let CheckedTree { tree, receipts, key, is_fresh, changed_during_checks } = checked;
        let factory = self.factory();
        if is_fresh && !receipts.is_empty() {
            factory.record_receipts(self, &receipts)?;
        }
        let spec = &self.entry.spec;
        let verdict = Verdict::of(&receipts, &factory.suite(spec)?.checks(), &Subject::of(spec, &tree), &key);
        let changes = self.changes_in_checkout(repository, &tree)?;
        // A spec that was moved by hand has no known starting point.
        let was_dispatched = self.trace.since_dispatch().any(|event| event.manifest.is_some() && event.base.is_some());
        let checks = if spec.verification.is_manual() && was_dispatched && changes.is_empty() {
            Checks::NothingToJudge
        } else {
            Checks::Ran(verdict)
        };
        let approved = self.decide_on(Some(&tree), Act::Archive, request, checks)?;
        let acceptance = self.acceptance(&approved, request, tree, &changes, receipts)?;
        acceptance.write(&factory.project, &self.entry.spec.id)?;
        let moved = self.pass(&approved, request, |_| {})?;
        Ok(Archived::in_checkout(moved, changed_during_checks))
    }

    /// The record of this acceptance, not yet written.
    pub(super) fn acceptance(
        &self,
        approved: &ApprovedTransition<'_>,
        request: &Request,
        tree: TreeId,
        changes: &[Change],
        receipts: Vec<Receipt>,
    ) -> Result<Acceptance> {
        let (_, archived_path) = self.destination(approved)?;
        Ok(Acceptance {
            archived_path,
            spec_sha256: text::sha256(self.entry.text(&self.factory().project)?.encode()),
            accepted_by: Some(self.actor(request)),
            intent: Some(self.entry.spec.intent()),
            tree: Some(tree),
            changes: changes.iter().map(AcceptedChange::from).collect(),
            receipts,
            waivers: self.waivers_after(approved, request),
            ..Acceptance::new(&self.entry.spec.id)
        })
    }
}
