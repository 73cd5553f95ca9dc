//! What an acceptance is judged by, beyond its checks: what was shown, the spec's scope, and its rejections.

use std::collections::HashSet;

use super::changes::starting_tree;
use super::mandate::{Mandate, Shown, ShownWork};
use super::{Factory, LockedSpec};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::paths::RepoPath;
use crate::config::project;
use crate::host::git::{Change, Repository};
use crate::proof::rules;
use crate::spec::Scope;
use crate::store::queue::Entry;
use crate::store::record::{Acceptance, Event, LastRun, RejectedChange, Trace, Work};

const REJECTED: &str = "was rejected, and has not been reworked since";
const AMENDMENT_UNDONE: &str = "was amended, and git has undone the amendment";
/// More would not fit on every system's command line.
const MAX_REJECTED_PATHS: usize = 100;

#[derive(Debug, Default)]
pub(super) struct AcceptanceFacts {
    /// Why only a person may accept the work.
    pub doubt: Option<&'static str>,
    /// The reason of a rejection that the work has not answered.
    pub rejection: Option<String>,
    /// A sentence for each change that the spec's scope forbids.
    pub scope_violations: Vec<String>,
}

impl Factory {
    /// A spec as it stands, for an acceptance to be held to. `checkout` is the user's tree, if that was looked at.
    pub fn shown(&self, entry: &Entry, trace: &Trace, work: &Work, checkout: Option<TreeId>) -> Result<Shown> {
        let work = match work {
            Work::Candidate(work) => ShownWork::Candidate(work.tip.clone()),
            Work::Checkout => ShownWork::Checkout(checkout),
        };
        let branch = self.project.repository().ok().map(|repository| repository.branch_or_head()).transpose()?;
        Ok(Shown { mandate: Mandate::of(entry, trace), branch, work })
    }
}

impl LockedSpec<'_> {
    /// Why the spec is no longer what an acceptance was asked for. `checkout` is the user's tree, once it is checked.
    pub(super) fn differs_from(&self, shown: &Shown, checkout: Option<&TreeId>) -> Result<Option<Error>> {
        let id = &self.entry.spec.id;
        if let Some(overruled) = shown.mandate.overruled(&self.entry, &self.trace) {
            return Ok(Some(overruled.error(id)));
        }
        if let Some(wanted) = &shown.branch {
            let branch = self.factory().project.repository()?.branch_or_head()?;
            if branch != *wanted {
                let why = format!("it was meant for the branch {wanted}, and {branch} is checked out now");
                let hint = format!("on the branch that should get it, run `{}`", id.command("archive --accepted"));
                return Ok(Some(Error::refused(Code::BranchSwitched, why).hint(hint)));
            }
        }
        let is_same_work = match (&shown.work, self.work()) {
            (ShownWork::Candidate(commit), Work::Candidate(work)) => work.tip == *commit,
            (ShownWork::Checkout(tree), Work::Checkout) => {
                tree.as_ref().zip(checkout).is_none_or(|(seen, now)| seen == now)
            }
            _ => false,
        };
        if is_same_work {
            return Ok(None);
        }
        let hint = format!("look at it again with `{}`", id.command("diff"));
        Ok(Some(Error::refused(Code::Changed, "its work has changed meanwhile").hint(hint)))
    }

    /// `checkout` is the user's tree. Until that is checked, nothing is held against work there.
    pub(super) fn acceptance_facts(&self, checkout: Option<&TreeId>) -> Result<AcceptanceFacts> {
        let spec = &self.entry.spec;
        let project = &self.factory().project;
        let mut facts = AcceptanceFacts::default();
        let rejection = match (self.work(), checkout) {
            (Work::Candidate(work), _) => {
                let repository = project.repository()?;
                let base = &work.candidate().base;
                let changes = repository.changes(base, &work.tip, &[])?;
                let prefix = repository.prefix_of(&project.root);
                facts.doubt = work.run.doubt(&spec.intent().digest);
                facts.scope_violations = rules::scope_violations(&changes, prefix.as_str(), &spec.scope);
                let same_change = self.rejection_of(|| repository.change_id(base, &work.tip, &[], &[]))?;
                self.trace.unheard_rejection().or(same_change)
            }
            (Work::Checkout, Some(tree)) => {
                let repository = project.repository()?;
                let changes = self.changes_in_checkout(&repository, tree)?;
                facts.scope_violations = self.violations_in_checkout(&repository, changes)?;
                self.rejection_in_checkout(&repository, tree)?
            }
            (Work::Checkout, None) => None,
        };
        if self.trace.has_undone_amendment {
            facts.doubt = Some(AMENDMENT_UNDONE);
        }
        if let Some(rejection) = rejection {
            facts.doubt = Some(REJECTED);
            facts.rejection = Some(rejection.reason.clone().unwrap_or_default());
        }
        Ok(facts)
    }

    /// The rejection of exactly this change. Its id is worked out only for a spec that has been rejected.
    fn rejection_of(&self, change_id: impl FnOnce() -> Result<String>) -> Result<Option<&Event>> {
        if self.trace.events.iter().all(|event| event.rejected.is_none()) {
            return Ok(None);
        }
        Ok(self.trace.rejection_of(&change_id()?))
    }

    /// In the user's checkout, a change to other files may be anyone's, and is no rework until the spec is taken up again.
    fn rejection_in_checkout(&self, repository: &Repository, tree: &TreeId) -> Result<Option<&Event>> {
        if let Some(rejection) = self.trace.rejection_not_taken_up()
            && let Some(rejected) = &rejection.rejected
            && self.change_id_in_checkout(repository, tree, &rejected.paths)? == rejected.id
        {
            return Ok(Some(rejection));
        }
        self.rejection_of(|| self.change_id_in_checkout(repository, tree, &[]))
    }

    /// The spec's change as it stands, as a rejection names it.
    pub(super) fn change_to_reject(&self) -> Result<RejectedChange> {
        let project = &self.factory().project;
        let repository = project.repository()?;
        if let Some(LastRun { record, tip: Some(tip), .. }) = LastRun::of(project, &repository, &self.trace) {
            let id = repository.change_id(&record.candidate.base, &tip, &[], &[])?;
            return Ok(RejectedChange { id, paths: Vec::new() });
        }
        let tree = project.snapshot(&repository)?;
        let changes = self.changes_in_checkout(&repository, &tree)?;
        let mut paths: Vec<RepoPath> = changes.into_iter().map(|change| change.path).collect();
        if paths.len() > MAX_REJECTED_PATHS {
            paths.clear();
        }
        Ok(RejectedChange { id: self.change_id_in_checkout(&repository, &tree, &[])?, paths })
    }

    fn change_id_in_checkout(&self, repository: &Repository, tree: &TreeId, only: &[RepoPath]) -> Result<String> {
        let start = starting_tree(repository, &self.trace)?;
        repository.change_id(&start, tree, &self.factory().project.bookkeeping(repository), only)
    }

    /// What differs between the tree that the spec was dispatched on and this one, less specs and records.
    pub(super) fn changes_in_checkout(&self, repository: &Repository, tree: &TreeId) -> Result<Vec<Change>> {
        let start = starting_tree(repository, &self.trace)?;
        repository.changes(&start, tree, &self.factory().project.bookkeeping(repository))
    }

    /// The user's checkout also holds their settings, what they pulled and other specs' work, which are not this spec's doing.
    fn violations_in_checkout(&self, repository: &Repository, mut changes: Vec<Change>) -> Result<Vec<String>> {
        let prefix = repository.prefix_of(&self.factory().project.root);
        let scope = &self.entry.spec.scope;
        let is_allowed_by = |scope: &Scope, change: &Change| {
            rules::scope_violations(std::slice::from_ref(change), prefix.as_str(), scope).is_empty()
        };
        let violations = |changes: &[Change]| rules::scope_violations(changes, prefix.as_str(), scope);
        changes.retain(|change| !change.path.is_below(&prefix.join(project::FACTORY)));
        if violations(&changes).is_empty() {
            return Ok(Vec::new());
        }
        let accepted = self.accepted_since_dispatch()?;
        let accepted = accepted.iter().flat_map(|acceptance| &acceptance.changes);
        let mut by_others: HashSet<_> = accepted.map(|change| (&change.path, &change.blob)).collect();
        let start = self.trace.base().and_then(|base| base.commit.as_ref());
        let pulled = match start.filter(|&start| repository.tree_of(start).is_some()) {
            Some(start) => repository.pulled_since(start)?,
            None => Vec::new(),
        };
        by_others.extend(pulled.iter().map(|file| (&file.path, &file.blob)));
        changes.retain(|change| !by_others.contains(&(&change.path, &change.blob)));

        let protected = Scope { writable: Vec::new(), protected: scope.protected.clone() };
        for other in self.scopes_sharing_the_checkout()? {
            changes.retain(|change| !is_allowed_by(other, change) || !is_allowed_by(&protected, change));
        }
        Ok(violations(&changes))
    }

    fn accepted_since_dispatch(&self) -> Result<Vec<Acceptance>> {
        let dispatched_at = self.trace.since_dispatch().last().map_or("", |event| event.at.as_str());
        let mut acceptances = Vec::new();
        for entry in self.queue().archived() {
            // One that cannot be read excuses nothing.
            if let Ok(Some(acceptance)) = Acceptance::read(&self.factory().project, &entry.spec.id)
                && acceptance.archived_at.as_str() >= dispatched_at
            {
                acceptances.push(acceptance);
            }
        }
        Ok(acceptances)
    }

    /// The scopes of the other specs that are being built in the user's checkout, and say where they write.
    fn scopes_sharing_the_checkout(&self) -> Result<Vec<&Scope>> {
        let mut scopes = Vec::new();
        for Entry { spec, state, .. } in self.queue().open() {
            if !state.is_under_way() || spec.id == self.entry.spec.id || spec.scope.writable.is_empty() {
                continue;
            }
            if Trace::read(&self.factory().project, &spec.id)?.last_run().is_none() {
                scopes.push(&spec.scope);
            }
        }
        Ok(scopes)
    }
}
