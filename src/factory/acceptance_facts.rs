//! What an acceptance is judged by, beyond its checks: what was shown, the spec's scope, and its rejections.

use std::collections::HashSet;

use super::changes::starting_tree;
use super::mandate::{Mandate, Shown, ShownWork};
use super::{Factory, LockedSpec};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::text;
use crate::config::project;
use crate::host::git::{Change, Repository};
use crate::proof::rules;
use crate::spec::Scope;
use crate::store::queue::Entry;
use crate::store::record::{Acceptance, LastRun, Trace, Work};

const REJECTED: &str = "was rejected, and has not been reworked since";

#[derive(Debug, Default)]
pub(super) struct AcceptanceFacts {
    /// Why only a person may accept the work.
    pub doubt: Option<&'static str>,
    /// A sentence for each change that the spec's scope forbids.
    pub scope_violations: Vec<String>,
}

impl Factory {
    /// A spec as it stands, for an acceptance to be held to. `checkout` is the user's tree, if that was looked at.
    pub fn shown(&self, entry: &Entry, trace: &Trace, work: &Work, checkout: Option<TreeId>) -> Shown {
        let work = match work {
            Work::Candidate(work) => ShownWork::Candidate(work.tip.clone()),
            Work::Checkout => ShownWork::Checkout(checkout),
        };
        let branch = self.project.repository().ok().map(|repository| repository.branch_or_head());
        Shown { mandate: Mandate::of(entry, trace), branch, work }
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
            let branch = self.factory().project.repository()?.branch_or_head();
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
        match (self.work(), checkout) {
            (Work::Candidate(work), _) => {
                let repository = project.repository()?;
                let changes = repository.changes(&work.candidate().base, &work.tip, &[])?;
                let prefix = repository.prefix_of(&project.root);
                let is_rejected = self.trace.unheard_rejection().is_some() || self.trace.rejects(&digest_of(&changes));
                Ok(AcceptanceFacts {
                    doubt: if is_rejected { Some(REJECTED) } else { work.run.doubt(&spec.intent().digest) },
                    scope_violations: rules::scope_violations(&changes, prefix.as_str(), &spec.scope),
                })
            }
            (Work::Checkout, Some(tree)) => {
                let repository = project.repository()?;
                let changes = self.changes_in_checkout(&repository, tree)?;
                Ok(AcceptanceFacts {
                    doubt: self.trace.rejects(&digest_of(&changes)).then_some(REJECTED),
                    scope_violations: self.violations_in_checkout(&repository, changes)?,
                })
            }
            (Work::Checkout, None) => Ok(AcceptanceFacts::default()),
        }
    }

    /// The digest of the spec's change as it stands, by which a rejection names it. `None` outside git.
    pub(super) fn digest_of_change(&self) -> Result<Option<String>> {
        let project = &self.factory().project;
        let Ok(repository) = project.repository() else { return Ok(None) };
        let changes = match LastRun::of(project, &repository, &self.trace) {
            Some(LastRun { record, tip: Some(tip), .. }) => repository.changes(&record.candidate.base, &tip, &[])?,
            _ => self.changes_in_checkout(&repository, &project.snapshot(&repository)?)?,
        };
        Ok(Some(digest_of(&changes)))
    }

    /// What differs between the tree that the spec was dispatched on and this one, less specs and records.
    pub(super) fn changes_in_checkout(&self, repository: &Repository, tree: &TreeId) -> Result<Vec<Change>> {
        let start = starting_tree(repository, &self.trace)?;
        repository.changes(&start, tree, &self.factory().project.bookkeeping(repository))
    }

    /// The user's checkout also holds their settings and the work of other specs, which are not this spec's doing.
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
        let accepted: HashSet<_> = accepted.map(|change| (&change.path, &change.blob)).collect();
        changes.retain(|change| !accepted.contains(&(&change.path, &change.blob)));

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

fn digest_of(changes: &[Change]) -> String {
    let mut listing = String::new();
    for change in changes {
        let blob = change.blob.as_ref().map_or("", |blob| blob.as_str());
        listing += &format!("{}\0{blob}\0{}\0", change.path, change.is_plain_file());
    }
    text::sha256(listing)
}
