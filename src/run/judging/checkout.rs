//! A spec's work in the user's checkout, before the judge.

use super::case::{Case, Hearing, Proved, commit_of};
use super::checker::ScratchChecker;
use super::scratch::{Confining, Scratch};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::factory::{AcceptanceRules, Authorship, CheckoutWork, Factory, Recording, current_judgement};
use crate::host::git::Change;
use crate::proof::judge::{self, Checker, Links, Reasons};
use crate::proof::rules::{Flag, FlagKind, Side};
use crate::proof::{Receipt, SigningKey, Subject};
use crate::run::status::progress::Progress;
use crate::spec::{self, Check};
use crate::store::queue::{Entry, Queue};
use crate::store::record::{SignedJudgement, Trace};

/// Judges all that has changed since a spec was dispatched, and records that.
///
/// With no list of tests for its criteria, the one that it was last judged with stands.
pub fn judge_checkout(
    factory: &Factory,
    entry: &Entry,
    links: &Links,
    hearing: Hearing<'_>,
    recording: Recording,
) -> Result<(Proved, SignedJudgement)> {
    let project = &factory.project;
    let spec = &entry.require_valid()?.spec;
    if spec.verification.is_missing() {
        return Err(Error::refused(Code::HasCheck, format!("cannot judge {}: it has no check", spec.id))
            .hint(format!("add one under `verification` in {}", entry.path)));
    }
    let repository = &project.repository()?;
    let trace = &Trace::read(project, &spec.id)?;
    let work = CheckoutWork { repository, queue: &Queue::load(project), spec, trace };
    let whole_tree = repository.snapshot(&[])?;
    let tree = project.code_tree(repository, &whole_tree)?;
    let changes = work.own_changes(&tree)?;

    let undone: Vec<Change> = changes.iter().map(Change::undone).collect();
    let rules = AcceptanceRules::at(project, repository, &repository.tree_with(&tree, &undone)?)?;
    let mut flags = AcceptanceRules::in_checkout(project)?.flags_since(&rules, &repository.prefix_of(&project.root));
    for violation in work.scope_violations(changes.clone())? {
        flags.push(Flag::new(FlagKind::OutOfScope, violation));
    }
    let changed_intent = trace.intent().and_then(|dispatched| dispatched.changed_parts(&spec.intent()));
    if let Some(parts) = &changed_intent {
        let path = repository.prefix_of(&project.root).join(&entry.path);
        let message = format!("{path}: what the spec asks for has changed since dispatch ({parts})");
        flags.push(Flag { path: Some(path), ..Flag::new(FlagKind::CheckScript, message) });
    }

    let start = trace.base().and_then(|base| repository.commit_named(base.commit.as_ref()?.as_str()));
    let scope = Authorship::of(project, repository, entry, trace, start.as_ref())?.trusted_scope(spec);
    let key = SigningKey::load_or_create()?;
    let earlier = trace.last_judgement(project).and_then(|manifest| manifest.judgement);
    let links = match earlier {
        Some(earlier) if links.is_absent() => Links::recorded(&earlier.judged.measures.criteria, &spec.criteria),
        _ => links.clone(),
    };
    let content = entry.text(project)?.with_lf();
    let case = Case {
        project,
        repository,
        entry: Some(entry),
        tree: whole_tree,
        changes,
        start,
        scope,
        against: "dispatch".into(),
        rules: &rules,
        own: spec.verification.checks().to_vec(),
        reasons: Reasons::in_notes(spec::body_of(&content)),
        links,
        last_words: judge::last_words(&spec::review_notes(&content)),
        has_approved_tests: false,
        flags,
    };
    let proved = case.judge(Confining::WherePossible(hearing.isolation), &key, hearing.observe)?;
    let signed = SignedJudgement::new(proved.judged.clone(), Subject::of(spec, &tree), proved.sandbox, &key);
    // Once a person amends the spec, that flag would be wrong.
    if changed_intent.is_none() {
        factory.record_judgement(&signed, &proved.receipts, recording)?;
    }
    Ok((proved, signed))
}

/// The judgement of the work as it stands: the recorded one if that is green, else a new one.
pub fn judge_unless_known(factory: &Factory, entry: &Entry, hearing: Hearing<'_>) -> Result<SignedJudgement> {
    let trace = Trace::read(&factory.project, &entry.spec.id)?;
    if let Some(known) = current_judgement(&factory.project, &entry.spec, &trace)?
        && known.judged.outcome.is_green()
        && !hearing.isolation.asks_to_confine()
    {
        return Ok(known);
    }
    let (proved, signed) = judge_checkout(factory, entry, &Links::Absent, hearing, Recording::Held)?;
    for warning in &proved.warnings {
        (hearing.observe)(&entry.spec.id, Progress::Warning(warning));
    }
    Ok(signed)
}

/// Runs a spec's checks in the user's checkout, or on a copy of it if a sandbox or a network was asked for.
pub fn check_checkout(
    factory: &Factory,
    entry: &Entry,
    tree: &TreeId,
    key: &SigningKey,
    hearing: Hearing<'_>,
) -> Result<Vec<Receipt>> {
    let spec = &entry.spec;
    if !hearing.isolation.asks_to_confine() {
        let starting = &mut |check: &Check| (hearing.observe)(&spec.id, Progress::Running(&check.run));
        return factory.check_in_place(spec, &factory.suite(spec)?.checks(), tree, key, starting);
    }
    let repository = factory.project.repository()?;
    let scratch =
        Scratch::open(&repository, &factory.project, &factory.settings, Confining::Always(hearing.isolation))?
            .standing_on(repository.head());
    let commit = commit_of(&repository, &repository.snapshot(&[])?, repository.head().as_ref())?;
    let suite = factory.suite(&entry.spec)?;
    let checker =
        ScratchChecker { scratch: &scratch, entry: Some(entry), suite: &suite, key, observe: hearing.observe };
    checker.check(Side::Candidate, &commit, &suite.checks())
}
