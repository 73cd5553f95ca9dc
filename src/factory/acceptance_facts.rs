//! What an acceptance is judged by, beyond its checks: what was shown, the spec's scope, and its rejections.

use super::changes::starting_tree;
use super::mandate::{Mandate, Shown, ShownWork};
use super::{AcceptanceRules, Authorship, CheckoutWork, Factory, LockedSpec, Request, lifecycle};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::paths::RepoPath;
use crate::engine::Actor;
use crate::host::git::Repository;
use crate::proof::{Subject, rules};
use crate::store::queue::Entry;
use crate::store::record::{Event, Judged, LastRun, RejectedChange, Trace, Work};

const REJECTED: &str = "was rejected, and has not been reworked since";
const AMENDMENT_UNDONE: &str = "was amended, and git has undone the amendment";
/// More would not fit on every system's command line.
const MAX_REJECTED_PATHS: usize = 100;

#[derive(Debug, Default)]
pub(super) struct AcceptanceFacts {
    /// Why only a person may accept the work, as the end of "only a human accepts ...".
    pub doubt: Option<String>,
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
    pub(super) fn acceptance_facts(&self, request: &Request, checkout: Option<&TreeId>) -> Result<AcceptanceFacts> {
        let spec = &self.entry.spec;
        let project = &self.factory().project;
        let mut facts = AcceptanceFacts::default();
        let mut doubt = None;
        let rejection = match (self.work(), checkout) {
            (Work::Candidate(work), _) => {
                let repository = project.repository()?;
                let base = &work.candidate().base;
                let changes = repository.changes(base, &work.tip, &[])?;
                let prefix = repository.prefix_of(&project.root);
                doubt = work.run.doubt(&spec.intent().digest).map(str::to_owned);
                facts.scope_violations = rules::scope_violations(&changes, prefix.as_str(), &spec.scope);
                let same_change = self.rejection_of(|| repository.change_id(base, &work.tip, &[], &[]))?;
                self.trace.unheard_rejection().or(same_change)
            }
            (Work::Checkout, Some(tree)) => {
                let repository = project.repository()?;
                let work = self.checkout_work(&repository);
                facts.scope_violations = work.scope_violations(work.changes(tree)?)?;
                doubt = self.doubt_in_checkout(request, tree);
                self.rejection_in_checkout(&repository, tree)?
            }
            (Work::Checkout, None) => None,
        };
        if self.actor(request) == Actor::AiAgent {
            doubt = self.loosened_rules()?.or(self.loosened_spec()?).or(doubt);
        }
        if self.trace.has_undone_amendment {
            doubt = Some(AMENDMENT_UNDONE.into());
        }
        if let Some(rejection) = rejection {
            doubt = Some(REJECTED.into());
            facts.rejection = Some(rejection.reason.clone().unwrap_or_default());
        }
        let work = if matches!(self.work(), Work::Checkout) { "work" } else { "a candidate" };
        facts.doubt = doubt.map(|doubt| format!("{work} that {doubt}"));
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
        let changes = self.checkout_work(&repository).changes(&tree)?;
        let mut paths: Vec<RepoPath> = changes.into_iter().map(|change| change.path).collect();
        if paths.len() > MAX_REJECTED_PATHS {
            paths.clear();
        }
        Ok(RejectedChange { id: self.change_id_in_checkout(&repository, &tree, &[])?, paths })
    }

    fn change_id_in_checkout(&self, repository: &Repository, tree: &TreeId, only: &[RepoPath]) -> Result<String> {
        let start = starting_tree(repository, &self.trace, tree)?;
        repository.change_id(&start, tree, &self.factory().project.bookkeeping(repository), only)
    }

    pub(super) fn checkout_work<'a>(&'a self, repository: &'a Repository) -> CheckoutWork<'a> {
        CheckoutWork { repository, queue: self.queue(), spec: &self.entry.spec, trace: &self.trace }
    }

    /// Why the judge's word does not let this actor accept work in the checkout, as the end of "work that ...".
    fn doubt_in_checkout(&self, request: &Request, tree: &TreeId) -> Option<String> {
        if !lifecycle::needs_judgement(self.actor(request), self.factory().settings.accept) {
            return None;
        }
        match self.judgement_of(request, tree) {
            Some(judged) => judged.doubt(),
            None => Some("has not been judged as it stands".into()),
        }
    }

    /// The judgement that came with a request, if that is of this tree and of the spec's present intent.
    pub(super) fn judgement_of<'r>(&self, request: &'r Request, tree: &TreeId) -> Option<&'r Judged> {
        let judgement = request.judgement.as_ref()?;
        (judgement.subject == Subject::of(&self.entry.spec, tree)).then_some(&judgement.judged)
    }

    /// How an agent has made its own task easier, before it took the spec.
    fn loosened_spec(&self) -> Result<Option<String>> {
        let project = &self.factory().project;
        let start = self.trace.base().and_then(|base| base.commit.as_ref());
        let authorship = Authorship::of(project, &project.repository()?, &self.entry, &self.trace, start)?;
        let is_in_checkout = matches!(self.work(), Work::Checkout);
        if is_in_checkout && self.trace.was_taken_again_without_a_person() {
            return Ok(Some("was moved back to the inbox by hand, so that part of it may be unjudged".into()));
        }
        Ok(authorship.loosening_of(&self.entry.spec))
    }

    /// How the settings let more through than they did when the work began, unless a person began it under them.
    fn loosened_rules(&self) -> Result<Option<String>> {
        let project = &self.factory().project;
        let Some(start) = self.trace.since_dispatch().find(|event| event.base.is_some()) else { return Ok(None) };
        let Some(base) = &start.base else { return Ok(None) };
        let now = AcceptanceRules::in_checkout(project)?;
        let is_unchanged = base.rules.as_ref() == Some(&now.digest());
        if is_unchanged && start.actor == Actor::Human {
            return Ok(None);
        }
        let repository = project.repository()?;
        let committed = match base.commit.as_ref().and_then(|commit| repository.tree_of(commit)) {
            Some(tree) => AcceptanceRules::at(project, &repository, &tree)?,
            None => AcceptanceRules::default(),
        };
        if let Some(how) = now.loosening_of(&committed) {
            return Ok(Some(format!("comes with looser settings than were committed when it began: {how}")));
        }
        // What they were is not known, so it cannot be told whether they are stricter now.
        let were_uncommitted = base.rules.as_ref().is_some_and(|digest| *digest != committed.digest());
        Ok((!is_unchanged && were_uncommitted).then(|| "began under other settings than it has now".to_owned()))
    }
}
