//! Judges an acceptance again, where its signature means nothing: in CI.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::case::{Case, Hearing};
use super::scratch::Confining;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::config::project::{FACTORY, Project};
use crate::engine::Actor;
use crate::factory::{AcceptanceRules, Authorship, lifecycle};
use crate::host::git::{Change, Fork, Repository, no_such_revision};
use crate::proof::SigningKey;
use crate::proof::judge::{Links, Reasons};
use crate::proof::rules;
use crate::run::planning::stack;
use crate::spec::SpecId;
use crate::store::queue::Entry;
use crate::store::record::{Acceptance, Judged, Signal, Trace};

/// An acceptance that its actor had no right to make, or that the code no longer bears out.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unearned {
    pub id: SpecId,
    pub accepted_by: Actor,
    pub reason: String,
    /// None if no work could have earned it.
    pub judgement: Option<Judged>,
    pub hint: String,
}

/// What the records say of the work's tests.
struct Claims {
    links: Links,
    has_approved_tests: bool,
}

/// The checkout as it was before any check ran in it, with the specs that were archived since a revision.
pub struct AcceptanceAudit<'a> {
    project: &'a Project,
    repository: Repository,
    revision: &'a str,
    archived: &'a [&'a Entry],
    whole_tree: TreeId,
}

impl<'a> AcceptanceAudit<'a> {
    pub fn open(project: &'a Project, revision: &'a str, archived: &'a [&'a Entry]) -> Result<Self> {
        let repository = project.repository()?.with_spare_objects()?;
        Ok(Self { project, whole_tree: repository.snapshot(&[])?, repository, revision, archived })
    }

    /// Judges one spec's work, if its acceptance needed that.
    ///
    /// The rules are those at the revision, so that the change itself cannot loosen them.
    pub fn judge(&self, entry: &Entry, hearing: Hearing<'_>) -> Result<Option<Unearned>> {
        let Self { project, repository, .. } = self;
        let spec = &entry.spec;
        let Some(acceptance) = Acceptance::read(project, &spec.id)? else { return Ok(None) };
        let trace = Trace::read(project, &spec.id)?;
        let Some(actor) = least_trusted_acceptor(&acceptance, &trace) else { return Ok(None) };
        let base = repository.tree_named(self.revision).ok_or_else(|| no_such_revision(self.revision))?;
        let rules = AcceptanceRules::at(project, repository, &base)?;
        if !lifecycle::needs_judgement(actor, rules.settings.accept) {
            return Ok(None);
        }
        let unearned = |reason: String, judgement| {
            let accept = spec.id.command("archive --accepted");
            let hint = format!("move {} back to factory/specs/review, and have a person run `{accept}`", entry.path);
            Some(Unearned { id: spec.id.clone(), accepted_by: actor, reason, judgement, hint })
        };
        if let Some(reason) = lifecycle::why_only_a_human(spec, rules.settings.accept) {
            return Ok(unearned(reason.to_owned(), None));
        }

        let fork = repository.fork_of(&stack::require_head(repository)?, self.revision)?;
        let authorship = Authorship::of(project, repository, entry, &trace, Some(&fork.commit))?;
        if let Some(doubt) = authorship.loosening_of(spec) {
            return Ok(unearned(format!("only a human accepts work that {doubt}"), None));
        }
        let mut changes = self.changes_of(entry, &acceptance, &trace, &fork.commit)?;
        if let Some(approval) = trace.approval() {
            changes.retain(|change| !approval.covers(change));
        }
        let judged_criteria = acceptance.judged().map(|judged| judged.measures.criteria).unwrap_or_default();
        let claims = Claims {
            links: Links::recorded(&judged_criteria, &spec.criteria),
            has_approved_tests: trace.approval().is_some(),
        };
        let judged = self.judge_changes(entry, &changes, &claims, &authorship, &fork, hearing)?;
        let doubt = judged.doubt().or_else(|| self.protected_change(entry, &changes));
        Ok(doubt.and_then(|doubt| unearned(format!("only a human accepts work that {doubt}"), Some(judged))))
    }

    fn judge_changes(
        &self,
        entry: &Entry,
        changes: &[Change],
        claims: &Claims,
        authorship: &Authorship,
        fork: &Fork,
        hearing: Hearing<'_>,
    ) -> Result<Judged> {
        let Self { project, repository, .. } = self;
        let rules = AcceptanceRules::at(project, repository, &fork.commit)?;
        let mut flags =
            AcceptanceRules::in_checkout(project)?.flags_since(&rules, &repository.prefix_of(&project.root));
        flags.retain(|flag| changes.iter().any(|change| Some(&change.path) == flag.path.as_ref()));
        let key = SigningKey::load_or_create()?;
        let judge = |confining| {
            let case = Case {
                project,
                repository,
                entry: Some(entry),
                tree: self.whole_tree.clone(),
                changes: changes.to_vec(),
                start: Some(fork.commit.clone()),
                against: fork.name.clone(),
                rules: &rules,
                own: entry.spec.verification.checks().to_vec(),
                scope: authorship.trusted_scope(&entry.spec),
                reasons: Reasons::default(),
                links: claims.links.clone(),
                last_words: None,
                has_approved_tests: claims.has_approved_tests,
                flags: flags.clone(),
            };
            case.judge(confining, &key, hearing.observe).map(|proved| proved.judged)
        };
        if hearing.isolation.asks_to_confine() {
            return judge(Confining::Always(hearing.isolation));
        }
        // The workflow has set the checkout up, perhaps with logins and services that a sandbox would not have.
        let judged = judge(Confining::Never)?;
        if judged.outcome.is_green() {
            return Ok(judged);
        }
        // A copy has the installed packages, but nothing else that set-up made.
        judge(Confining::WherePossible(hearing.isolation))
    }

    /// All that has changed since the fork, less what is known to be someone else's.
    ///
    /// An edit that nobody answers for, such as one made after the acceptance, counts as this spec's.
    fn changes_of(
        &self,
        entry: &Entry,
        acceptance: &Acceptance,
        trace: &Trace,
        fork: &CommitId,
    ) -> Result<Vec<Change>> {
        let Self { project, repository, .. } = self;
        let tree = &project.code_tree(repository, &self.whole_tree)?;
        let bookkeeping = project.bookkeeping(repository);
        let mut changes = repository.changes(fork, tree, &bookkeeping)?;
        let own: HashSet<_> = acceptance.changes.iter().map(|change| &change.path).collect();
        if acceptance.tree.as_ref() == Some(tree) {
            // What `init` wrote before the dispatch may be in the same commit as the work.
            let factory = repository.prefix_of(&project.root).join(FACTORY);
            let is_from_init = |change: &Change| {
                rules::steers_ci_or_agents(change.path.as_str())
                    || (change.before.is_none() && change.path.is_below(&factory))
            };
            changes.retain(|change| own.contains(&change.path) || !is_from_init(change));
        }
        let mut by_others = HashSet::new();
        for other in self.archived.iter().filter(|other| other.spec.id != entry.spec.id) {
            let changed = Acceptance::read(project, &other.spec.id)?.into_iter().flat_map(|record| record.changes);
            by_others.extend(changed.map(|change| (change.path, change.blob)));
        }
        if let Some(start) = trace.first_base().and_then(|base| repository.tree_of(base.commit.as_ref()?)) {
            let before_dispatch = repository.changes(fork, &start, &bookkeeping)?;
            by_others.extend(before_dispatch.into_iter().map(|change| (change.path, change.blob)));
        }
        changes.retain(|change| {
            own.contains(&change.path) || !by_others.contains(&(change.path.clone(), change.blob.clone()))
        });
        Ok(changes)
    }

    /// Only what is protected counts here, since the checkout may have held other specs' work outside this one's scope.
    fn protected_change(&self, entry: &Entry, changes: &[Change]) -> Option<String> {
        let prefix = self.repository.prefix_of(&self.project.root);
        let protected = rules::Globs::new(&entry.spec.scope.protected);
        let change =
            changes.iter().find(|change| prefix.strip(&change.path).is_some_and(|path| protected.covers(&path)))?;
        Some(format!("changes {}, which is protected", change.path))
    }
}

/// Who accepted, unless the record and the trace both say that a human did. A record of ours that names nobody is an
/// agent's, and one from an older tool is nobody's.
fn least_trusted_acceptor(acceptance: &Acceptance, trace: &Trace) -> Option<Actor> {
    let recorded = acceptance.accepted_by.or(acceptance.intent.as_ref().map(|_| Actor::AiAgent));
    let traced = trace.events.iter().rfind(|event| event.is_executed(&Signal::Archive)).map(|event| event.actor);
    let actors = [recorded, traced].into_iter().flatten().filter(|actor| *actor != Actor::Human);
    actors.max_by_key(|actor| *actor == Actor::AiAgent)
}
