//! Judges a candidate: its scope, its checks, and whether they would have been red without it.

use std::cell::OnceCell;

use super::baseline::BaseHealth;
use super::checks;
use super::context::RunContext;
use super::judgement::{self, Green, Judgement, Verdict};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::factory::prompt::{Cause, Feedback};
use crate::host::git::{Author, Change};
use crate::host::mask;
use crate::proof::rules::{self, ChangeReview, Globs, Side};
use crate::proof::{Outcome, Receipt};
use crate::run::checkouts::{KeptWork, Role};
use crate::run::planning::plan::Plan;
use crate::spec::Check;
use crate::store::record::Proof;

/// A change that is put before the judge.
pub struct Submission<'a> {
    pub base: &'a CommitId,
    pub commit: &'a CommitId,
    /// What the agent changed under `factory/`, which the commit leaves out.
    pub records_touched: &'a [RepoPath],
    /// Files that a new base left conflict markers in.
    pub conflicts: &'a [RepoPath],
    /// The last agent failed, and changed nothing.
    pub agent_did_nothing: bool,
}

pub fn judge(
    context: &RunContext<'_>,
    plan: &Plan,
    base_health: &BaseHealth,
    submission: &Submission<'_>,
) -> Judgement {
    let judge = Judge { context, plan, base_health, submission };
    let mut receipts = Vec::new();
    let verdict = judge.reach_verdict(&mut receipts).unwrap_or_else(Verdict::Unfinished);
    // Only a green candidate has flags to name it in.
    if !matches!(verdict, Verdict::Green(_)) {
        for kept in KeptWork::of(context.environment, &context.id).lines() {
            context.progress.feedback(&format!("left out: {kept}"));
        }
    }
    Judgement { receipts, verdict }
}

struct Judge<'a> {
    context: &'a RunContext<'a>,
    plan: &'a Plan,
    base_health: &'a BaseHealth,
    submission: &'a Submission<'a>,
}

impl Judge<'_> {
    /// Asks the cheap questions first. `receipts` gets each check's as it runs.
    fn reach_verdict(&self, receipts: &mut Vec<Receipt>) -> Result<Verdict> {
        let Submission { base, commit, .. } = *self.submission;
        let changes = self.context.environment.repository.changes(base, commit, &[])?;
        if let Some(feedback) = self.unfit_to_check(&changes)? {
            return Ok(Verdict::Red(feedback));
        }

        self.context.progress.phase("checks");
        let all_checks = self.plan.suite.checks();
        match self.check(Role::Candidate, commit, &all_checks) {
            Err(error) if error.code == Code::SetupFailed && commit != base => {
                return Ok(Verdict::Red(Feedback::new(
                    Cause::Setup,
                    "set-up fails on the candidate",
                    vec![error.message],
                )));
            }
            checked => receipts.extend(checked?),
        }
        self.drop_reproduced_work()?;
        if let Some(feedback) = judgement::red_checks(receipts) {
            return Ok(Verdict::Red(feedback));
        }

        let held_out = checks::run_held_out(self.context, self.plan, commit)?;
        let failed = held_out.iter().filter(|receipt| !receipt.passed()).count();
        receipts.extend(held_out);
        if failed > 0 {
            let summary = format!("{} failed", text::count(failed, "held-out check"));
            return Ok(Verdict::Red(Feedback::new(Cause::HeldOut, summary, Vec::new())));
        }
        self.weigh(&changes, &all_checks, receipts).map(Verdict::Green)
    }

    fn check(&self, role: Role, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>> {
        checks::run(self.context, self.plan, role, commit, checks)
    }

    /// What the agent left out is output after all, if set-up and the checks make it from the candidate.
    fn drop_reproduced_work(&self) -> Result<()> {
        let checked = self.context.checkout(Role::Candidate);
        if checked.commit() != Some(self.submission.commit) {
            return Ok(());
        }
        self.context.checkout(Role::Agent).drop_reproduced(&self.context.id, &checked)
    }

    /// Finds what makes a candidate red whatever its checks would say.
    fn unfit_to_check(&self, changes: &[Change]) -> Result<Option<Feedback>> {
        let spec = self.plan.spec();
        let mut attempted = changes.to_vec();
        for path in self.submission.records_touched {
            attempted.push(Change::file(path.clone(), None));
        }
        let violations = rules::scope_violations(&attempted, self.context.environment.prefix.as_str(), &spec.scope);
        if let Some(feedback) = judgement::out_of_scope(&violations) {
            return Ok(Some(feedback));
        }
        if let Some(feedback) = judgement::conflict_markers(&self.unresolved_conflicts()?) {
            return Ok(Some(feedback));
        }
        if changes.is_empty() && (spec.verification.is_manual() || self.submission.agent_did_nothing) {
            return Ok(Some(Feedback::new(Cause::NoChange, "nothing was changed", Vec::new())));
        }
        Ok(None)
    }

    fn unresolved_conflicts(&self) -> Result<Vec<RepoPath>> {
        let repository = &self.context.environment.repository;
        let mut unresolved = Vec::new();
        for path in self.submission.conflicts {
            let Some(content) = repository.text_at(self.submission.commit, path)? else { continue };
            if content.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")) {
                unresolved.push(path.clone());
            }
        }
        Ok(unresolved)
    }

    /// Finds the proof and the flags of a green candidate.
    fn weigh(&self, changes: &[Change], all_checks: &[Check], receipts: &[Receipt]) -> Result<Green> {
        let environment = self.context.environment;
        let Submission { base, commit, .. } = *self.submission;
        self.context.progress.phase("checks without the change");
        let health = self.base_health.of(self.context, self.plan, base)?;
        let mut without = self.check(Role::Base, base, &self.plan.suite.own)?;
        without.extend(health);

        // The rules take an absent file for an empty one. A file that git failed to read must not pass for that.
        let read_failure = OnceCell::new();
        let read = |side, path: &str| {
            let revision = if side == Side::Base { base } else { commit };
            match environment.repository.text_at(revision, &RepoPath::new(path)) {
                Ok(text) => text.unwrap_or_default(),
                Err(error) => {
                    read_failure.get_or_init(|| error);
                    String::new()
                }
            }
        };
        let review = ChangeReview {
            changes,
            prefix: environment.prefix.as_str(),
            checks: all_checks,
            scope: &self.plan.spec().scope,
            more_tests: &Globs::new(&environment.settings.tests),
            read: &read,
            base_files_in: &|folder| {
                environment.repository.files_in(base, &RepoPath::new(folder)).unwrap_or_else(|error| {
                    read_failure.get_or_init(|| error);
                    Vec::new()
                })
            },
            holds_secret: &mask::holds_known_secret,
        };
        let proof = self.find_proof(&review, receipts, &mut without)?;
        let mut flags = review.flags();
        flags.extend(rules::from_receipts(receipts, &without));
        let blobs = changes.iter().flat_map(|change| [&change.before, &change.blob]).flatten();
        flags.extend(rules::large_files(changes, &environment.repository.sizes_of(blobs)?));
        flags.extend(KeptWork::of(environment, &self.context.id).flags());
        if let Some(error) = read_failure.get() {
            return Err(error.clone());
        }
        let checked_afresh =
            [Role::Candidate, Role::HeldOut].into_iter().all(|role| !self.context.checkout(role).is_reused());
        Ok(Green { proof, flags, receipts_without: without, checked_afresh })
    }

    /// Looks for a red on the base, and failing that, on the overlay, whose receipts join those `without` the change.
    fn find_proof(
        &self,
        review: &ChangeReview<'_>,
        with: &[Receipt],
        without: &mut Vec<Receipt>,
    ) -> Result<Option<Proof>> {
        let own = &self.plan.suite.own;
        let red_on_base = |check: &Check| turns_green(check, without, with) && !review.names_added_test(check);
        if !review.changes.is_empty() && own.iter().any(red_on_base) {
            return Ok(Some(Proof::BaseRed));
        }
        if own.is_empty() {
            return Ok(None);
        }
        let overlaid = self.check_overlay(review)?;
        let is_proven = own.iter().any(|check| turns_green(check, &overlaid, with));
        without.extend(overlaid);
        Ok(is_proven.then_some(Proof::OverlayRed))
    }

    /// Runs the spec's checks on the base with the candidate's tests laid over it. Runs none if it has no tests.
    fn check_overlay(&self, review: &ChangeReview<'_>) -> Result<Vec<Receipt>> {
        let repository = &self.context.environment.repository;
        let base = self.submission.base;
        let overlay = rules::Overlay::of(review);
        if overlay.is_empty() {
            return Ok(Vec::new());
        }
        self.context.progress.phase("its tests without its code");
        let mut files = overlay.files;
        for (path, content) in overlay.spliced {
            files.push(repository.store(path, content)?);
        }
        let tree = repository.tree_with(base, &files)?;
        let commit = repository.commit(&tree, &[base], "The candidate's tests", Author::Factory)?;
        match self.check(Role::Base, &commit, &self.plan.suite.own) {
            Err(error) if error.code == Code::SetupFailed => Ok(Vec::new()),
            checked => checked,
        }
    }
}

/// Whether a check failed without the change and ran with it, and was steady both times.
fn turns_green(check: &Check, without: &[Receipt], with: &[Receipt]) -> bool {
    let is_steady = |receipt: &Receipt| receipt.check == check.id && !receipt.flaky;
    without.iter().any(|receipt| is_steady(receipt) && receipt.outcome == Outcome::Failed) && with.iter().any(is_steady)
}
