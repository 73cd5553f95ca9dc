//! Archive: accepts a spec on green receipts for exactly the present tree.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Factory, LockedSpec, Moved, Request, TreeChecker, current_judgement, lifecycle};
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text;
use crate::engine::ApprovedTransition;
use crate::factory::lifecycle::{Act, Checks};
use crate::host::git::{Change, Repository};
use crate::proof::{Receipt, SigningKey, Subject, Verdict};
use crate::spec::Spec;
use crate::store::queue::State;
use crate::store::record::{Acceptance, AcceptedChange, AcceptedRun, Judged, SignedJudgement, Trace};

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
    /// What the judge made of the work. None if it was not judged.
    pub judgement: Option<Judged>,
}

impl Archived {
    /// Where the commit went, as a person would say it.
    pub fn branch_name(&self) -> &str {
        self.branch.as_ref().map_or("a detached HEAD", BranchName::as_str)
    }

    /// The result for work in the checkout, which is neither committed nor staged.
    fn in_checkout(moved: Moved, changed_during_checks: Vec<RepoPath>) -> Self {
        let record_path = Acceptance::path(&moved.id);
        Self { moved, record_path, changed_during_checks, commit: None, branch: None, staged: false, judgement: None }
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
    ///
    /// `judge` is called once the guards that need no check have passed, if the actor needs its word.
    pub fn archive(
        &self,
        name: &str,
        request: &Request,
        judge: &mut dyn FnMut() -> Result<SignedJudgement>,
        check_tree: TreeChecker<'_>,
    ) -> Result<Archived> {
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(name)?;
        let spec = locked_spec.entry.spec.clone();
        if locked_spec.entry.state == State::Archive
            && let Some(acceptance) = Acceptance::read(&self.project, &spec.id)?
        {
            let path = locked_spec.entry.path;
            let moved = Moved { id: spec.id, from: State::Archive, state: State::Archive, path, waived: None };
            return Ok(Archived { judgement: acceptance.judged(), ..Archived::in_checkout(moved, Vec::new()) });
        }
        locked_spec.decide(Act::Archive, request, Checks::NotYetRun)?;
        let needs_judgement = lifecycle::needs_judgement(locked_spec.actor(request), self.settings.accept);
        let trace = locked_spec.trace;
        drop(locked_queue);

        let judgement = if needs_judgement { Some(judge()?) } else { current_judgement(&self.project, &spec, &trace)? };
        // The judge may have left receipts.
        let trace = Trace::read(&self.project, &spec.id)?;
        let request = &Request { judgement, ..request.clone() };
        let repository = self.project.repository()?;
        let checked = self.check_unless_green(&repository, &spec, trace.last_receipts(&self.project), check_tree)?;

        // The spec is read again, since it may have been edited while the checks ran.
        let locked_queue = self.locked_queue()?;
        locked_queue.locked_spec(spec.id.as_str())?.accept_checkout(&repository, request, checked)
    }

    fn check_unless_green(
        &self,
        repository: &Repository,
        spec: &Spec,
        last_receipts: Vec<Receipt>,
        check_tree: TreeChecker<'_>,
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
        let receipts = check_tree(&tree, &key)?;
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
        let changes = self.checkout_work(repository).changes(&tree)?;
        // A spec that was moved by hand has no known starting point.
        let was_dispatched = self.trace.since_dispatch().any(|event| event.manifest.is_some() && event.base.is_some());
        let checks = if spec.verification.is_manual() && was_dispatched && changes.is_empty() {
            Checks::NothingToJudge
        } else {
            Checks::Ran(verdict)
        };
        let approved = self.decide_on(Some(&tree), Act::Archive, request, checks)?;
        let judgement = self.judgement_of(request, &tree).cloned();
        let mut acceptance = self.acceptance(&approved, request, tree, &changes, receipts)?;
        acceptance.judgement.clone_from(&judgement);
        self.write_acceptance(&acceptance)?;
        if request.leaves_commit || request.message.is_some() {
            // A message's template reads the proof and the flags from a run.
            let proof = judgement.as_ref().and_then(|judged| judged.proof);
            let flags = judgement.iter().flat_map(|judged| judged.flag_details.clone()).collect();
            acceptance.run = Some(AcceptedRun { proof, flags, ..AcceptedRun::default() });
            repository.prepare_message(&self.commit_message(&acceptance, request)?)?;
        }
        let moved = self.pass(&approved, request, |_| {})?;
        Ok(Archived { judgement, ..Archived::in_checkout(moved, changed_during_checks) })
    }

    /// Writes the record, which takes over its receipts from their manifest.
    pub(super) fn write_acceptance(&self, acceptance: &Acceptance) -> Result<()> {
        let project = &self.factory().project;
        acceptance.write(project, &self.entry.spec.id)?;
        match self.trace.manifest_giving_way_to(project, acceptance) {
            Some((path, manifest)) => manifest.write(project, &path),
            None => Ok(()),
        }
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
