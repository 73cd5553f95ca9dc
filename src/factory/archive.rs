//! Archive: accepts a spec on green receipts for exactly the present tree.

use serde::Serialize;

use super::review::starting_tree;
use super::{Factory, Moved, Request};
use crate::error::Result;
use crate::evidence::{SigningKey, Subject, Verdict};
use crate::lifecycle::{Act, Checks};
use crate::queue::State;
use crate::record::Acceptance;
use crate::spec::Check;
use crate::text;

#[derive(Debug, Serialize)]
pub struct Archived {
    #[serde(flatten)]
    pub moved: Moved,
    pub record_path: String,
    /// Files that changed while the checks ran. What was accepted is the tree before that.
    pub changed_during_checks: Vec<String>,
}

impl Factory {
    pub fn archive(&self, name: &str, request: &Request, starting: &mut dyn FnMut(&Check)) -> Result<Archived> {
        let desk = self.desk()?;
        let mut case = desk.case(name)?;
        let spec = case.entry.spec.clone();
        let record_path = Acceptance::path(&spec.id);
        if case.entry.state == State::Archive && Acceptance::read(&self.project, &spec.id)?.is_some() {
            let (state, path) = (State::Archive, case.entry.path);
            let moved = Moved { id: spec.id, from: state, state, path, waived: None };
            return Ok(Archived { moved, record_path, changed_during_checks: Vec::new() });
        }
        case.decide(Act::Archive, request, Checks::NotYetRun)?;
        let mut receipts = case.trace.last_receipts(&self.project);
        drop(desk);

        let repository = self.project.repository()?;
        let key = SigningKey::load_or_create()?;
        let tree = self.project.snapshot(&repository)?;
        let checks = spec.verification.checks();
        // A tree holds only a submodule's commit, so it cannot vouch for edits inside one.
        let tree_tells_all = !repository.root.join(".gitmodules").exists();
        let already_green =
            tree_tells_all && Verdict::of(&receipts, checks, &Subject::of(&spec, &tree), &key) == Verdict::Green;
        let mut changed_during_checks = Vec::new();
        if !already_green {
            receipts = self.check_in_place(&spec, &tree, &key, starting)?;
            let changes = repository.changes(&tree, &self.project.snapshot(&repository)?, &[])?;
            changed_during_checks.extend(changes.into_iter().map(|change| change.path));
        }

        let desk = self.desk()?;
        let mut case = desk.case(spec.id.as_str())?;
        if !already_green && !receipts.is_empty() {
            self.record_receipts(&mut case, &receipts)?;
        }
        // The spec is read again, since it may have been edited while the checks ran.
        let spec = case.entry.spec.clone();
        let verdict = Verdict::of(&receipts, spec.verification.checks(), &Subject::of(&spec, &tree), &key);
        let passage = case.decide(Act::Archive, request, Checks::Ran(verdict))?;
        let base = starting_tree(&repository, &case.trace)?;
        let acceptance = Acceptance {
            archived_path: case.destination(&passage)?.1,
            spec_sha256: text::sha256(case.entry.text(&self.project)?.encode()),
            accepted_by: Some(self.caller.actor),
            intent: Some(spec.intent()),
            changes: repository.changes(&base, &tree, &self.project.bookkeeping(&repository))?,
            tree: Some(tree),
            receipts,
            waivers: case.waivers_after(&passage, request),
            ..Acceptance::new(&spec.id)
        };
        acceptance.write(&self.project, &spec.id)?;
        Ok(Archived { moved: case.pass(&passage, request, |_| {})?, record_path, changed_during_checks })
    }
}
