//! Archive: accepts a spec on green receipts for exactly the present tree.

use schemars::JsonSchema;
use serde::Serialize;

use super::review::starting_tree;
use super::{Factory, LockedSpec, Moved, Request};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text;
use crate::engine::ApprovedTransition;
use crate::factory::lifecycle::{Act, Checks};
use crate::host::git::Change;
use crate::proof::{Receipt, SigningKey, Subject, Verdict};
use crate::spec::Check;
use crate::store::queue::State;
use crate::store::record::Acceptance;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Archived {
    #[serde(flatten)]
    pub moved: Moved,
    pub record_path: ProjectPath,
    /// Files that changed while the checks ran. What was accepted is the tree before that.
    pub changed_during_checks: Vec<RepoPath>,
    /// The commit that holds a candidate, its spec and its records.
    pub commit: Option<CommitId>,
    /// They were put in the index instead.
    pub staged: bool,
}

impl Factory {
    pub fn archive(&self, name: &str, request: &Request, starting: &mut dyn FnMut(&Check)) -> Result<Archived> {
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(name)?;
        let spec = locked_spec.entry.spec.clone();
        let record_path = Acceptance::path(&spec.id);
        if locked_spec.entry.state == State::Archive && Acceptance::read(&self.project, &spec.id)?.is_some() {
            let (state, path) = (State::Archive, locked_spec.entry.path);
            let moved = Moved { id: spec.id, from: state, state, path, waived: None };
            return Ok(Archived { moved, record_path, changed_during_checks: Vec::new(), commit: None, staged: false });
        }
        locked_spec.decide(Act::Archive, request, Checks::NotYetRun)?;
        let mut receipts = locked_spec.trace.last_receipts(&self.project);
        drop(locked_queue);

        let repository = self.project.repository()?;
        let key = SigningKey::load_or_create()?;
        let tree = self.project.snapshot(&repository)?;
        let checks = &self.suite(&spec)?.checks();
        let already_green = repository.tree_tells_all()
            && Verdict::of(&receipts, checks, &Subject::of(&spec, &tree), &key) == Verdict::Green;
        let mut changed_during_checks = Vec::new();
        if !already_green {
            receipts = self.check_in_place(&spec, checks, &tree, &key, starting)?;
            let changes = repository.changes(&tree, &self.project.snapshot(&repository)?, &[])?;
            changed_during_checks.extend(changes.into_iter().map(|change| change.path));
        }

        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(spec.id.as_str())?;
        if !already_green && !receipts.is_empty() {
            self.record_receipts(&mut locked_spec, &receipts)?;
        }
        // The spec is read again, since it may have been edited while the checks ran.
        let spec = locked_spec.entry.spec.clone();
        let verdict = Verdict::of(&receipts, &self.suite(&spec)?.checks(), &Subject::of(&spec, &tree), &key);
        let base = starting_tree(&repository, &locked_spec.trace)?;
        let changes = repository.changes(&base, &tree, &self.project.bookkeeping(&repository))?;
        // A spec that was moved by hand has no known starting point.
        let was_dispatched =
            locked_spec.trace.since_dispatch().any(|event| event.manifest.is_some() && event.base.is_some());
        let is_empty = spec.verification.is_manual() && was_dispatched && changes.is_empty();
        let approved = locked_spec.decide(
            Act::Archive,
            request,
            if is_empty { Checks::NothingToJudge } else { Checks::Ran(verdict) },
        )?;
        locked_spec.acceptance(&approved, request, tree, changes, receipts)?.write(&self.project, &spec.id)?;
        let moved = locked_spec.pass(&approved, request, |_| {})?;
        Ok(Archived { moved, record_path, changed_during_checks, commit: None, staged: false })
    }
}

impl LockedSpec<'_> {
    pub(super) fn acceptance(
        &self,
        approved: &ApprovedTransition<'_>,
        request: &Request,
        tree: TreeId,
        changes: Vec<Change>,
        receipts: Vec<Receipt>,
    ) -> Result<Acceptance> {
        Ok(Acceptance {
            archived_path: self.destination(approved)?.1,
            spec_sha256: text::sha256(self.entry.text(&self.factory().project)?.encode()),
            accepted_by: Some(self.actor(request)),
            intent: Some(self.entry.spec.intent()),
            tree: Some(tree),
            changes,
            receipts,
            waivers: self.waivers_after(approved, request),
            ..Acceptance::new(&self.entry.spec.id)
        })
    }
}
