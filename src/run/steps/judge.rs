//! Judges a candidate: its scope, its checks, and whether they would have been red without it.

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::factory::prompt::{Cause, Feedback};
use crate::host::git::{Author, Change};
use crate::proof::rules::{ChangeReview, Globs, Side};
use crate::proof::{Outcome, Receipt, rules};
use crate::run::checkouts::Role;
use crate::run::execution::attempt::{Attempt, conflict_feedback};
use crate::spec::Check;
use crate::store::record::{Candidate, Proof};

impl Attempt<'_> {
    /// `None` if it is green. Its proof and flags are then in the journal.
    pub fn judge(&mut self) -> Result<Option<Feedback>> {
        let Candidate { base, commit, .. } = self.candidate().clone();
        let changes = self.context.runner.environment.repository.changes(&base, &commit, &[])?;
        self.manifest.receipts.clear();
        self.escalated = false;
        if let Some(feedback) = self.unfit_to_check(&changes) {
            return Ok(Some(feedback));
        }
        self.context.phase("checks");
        let checks = self.context.plan.suite.checks();
        self.manifest.receipts = match self.context.check(Role::Candidate, &commit, &checks) {
            Err(error) if error.code == Code::SetupFailed && commit != base => {
                return Ok(Some(Feedback::new(Cause::Setup, "set-up fails on the candidate", vec![error.message])));
            }
            receipts => receipts?,
        };
        if let Some(feedback) = red_checks(&self.manifest.receipts) {
            return Ok(Some(feedback));
        }
        let held_out = self.context.check_held_out(&commit)?;
        let failed = held_out.iter().filter(|receipt| !receipt.passed()).count();
        self.manifest.receipts.extend(held_out);
        if failed > 0 {
            return Ok(Some(Feedback::new(
                Cause::HeldOut,
                format!("{} failed", text::count(failed, "held-out check")),
                Vec::new(),
            )));
        }
        self.weigh(&changes, &checks).map(|()| None)
    }

    /// Between two agents' steps. One that only the last judgement can make passes here.
    pub fn check_one(&mut self, id: &str) -> Result<Option<Feedback>> {
        let checks: Vec<Check> = self.context.plan.suite.own.iter().filter(|check| check.id == id).cloned().collect();
        self.context.phase("checks");
        self.manifest.receipts = self.context.check(Role::Candidate, &self.candidate().commit, &checks)?;
        Ok(red_checks(&self.manifest.receipts))
    }

    fn unfit_to_check(&self, changes: &[Change]) -> Option<Feedback> {
        let (environment, spec) = (&self.context.runner.environment, &self.context.plan.entry.spec);
        let touched = self.journal.records_touched.iter().map(|path| Change::file(path.clone(), None));
        let scope_violations = rules::scope_violations(
            &changes.iter().cloned().chain(touched).collect::<Vec<_>>(),
            environment.prefix.as_str(),
            &spec.scope,
        );
        if let Some(first) = scope_violations.first() {
            let listed = scope_violations.iter().take(50).map(String::as_str).collect::<Vec<_>>().join("\n");
            return Some(Feedback::new(Cause::Scope, format!("it changed what it may not: {first}"), vec![listed]));
        }
        let has_markers = |path: &&RepoPath| {
            let content =
                environment.repository.text_at(&self.candidate().commit, path).ok().flatten().unwrap_or_default();
            content.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
        };
        let unresolved: Vec<RepoPath> = self.journal.conflicts.iter().filter(has_markers).cloned().collect();
        if !unresolved.is_empty() {
            return Some(conflict_feedback(&unresolved));
        }
        let agent_did_nothing = self.journal.agent_fault.is_some() && self.journal.agent_idle;
        (changes.is_empty() && (spec.verification.is_manual() || agent_did_nothing))
            .then(|| Feedback::new(Cause::NoChange, "nothing was changed", Vec::new()))
    }

    /// Finds the proof and the flags of a green candidate.
    fn weigh(&mut self, changes: &[Change], checks: &[Check]) -> Result<()> {
        self.context.phase("checks without the change");
        let Candidate { base, commit, .. } = self.candidate().clone();
        let mut without = self.check_base()?;
        let (environment, plan) = (&self.context.runner.environment, &self.context.plan);
        let review = ChangeReview {
            changes,
            prefix: environment.prefix.as_str(),
            checks,
            scope: &plan.entry.spec.scope,
            more_tests: &Globs::new(&environment.settings.tests),
            read: &|side, path| {
                environment
                    .repository
                    .text_at(if side == Side::Base { &base } else { &commit }, &RepoPath::new(path))
                    .ok()
                    .flatten()
                    .unwrap_or_default()
            },
            holds_secret: &|text| environment.mask.finds_known_secret(text),
        };
        let receipts = &self.manifest.receipts;
        let proves = |red: &[Receipt], check: &Check| {
            let steady = |receipt: &&Receipt| receipt.check == check.id && !receipt.flaky;
            red.iter().filter(steady).any(|receipt| receipt.outcome == Outcome::Failed)
                && receipts.iter().any(|receipt| steady(&receipt))
        };
        let own = &plan.suite.own;
        let base_red =
            !changes.is_empty() && own.iter().any(|check| proves(&without, check) && !review.names_added_test(check));
        let mut proof = base_red.then_some(Proof::BaseRed);
        if proof.is_none() && !own.is_empty() {
            let overlaid = self.check_overlay(&review)?;
            proof = own.iter().any(|check| proves(&overlaid, check)).then_some(Proof::OverlayRed);
            without.extend(overlaid);
        }
        let flags = [review.flags(), rules::from_receipts(receipts, &without)].concat();
        let checked_afresh =
            [Role::Candidate, Role::HeldOut].into_iter().all(|role| !self.context.checkout(role).is_reused());
        let record = &mut self.journal.record;
        (record.candidate.proof, record.candidate.flags, record.candidate.checked_afresh) =
            (proof, flags, checked_afresh);
        record.receipts_without = without;
        Ok(())
    }

    /// Nothing, if the candidate has no tests of its own to lay over the base.
    fn check_overlay(&self, review: &ChangeReview<'_>) -> Result<Vec<Receipt>> {
        let (repository, base) = (&self.context.runner.environment.repository, &self.candidate().base);
        let mut overlay = review.overlay();
        if overlay.is_empty() {
            return Ok(Vec::new());
        }
        self.context.phase("its tests without its code");
        for (path, content) in overlay.spliced {
            overlay.files.push(repository.store(path, content)?);
        }
        let commit = repository.commit(
            &repository.tree_with(base, &overlay.files)?,
            &[base],
            "The candidate's tests",
            Author::Factory,
        )?;
        match self.context.check(Role::Base, &commit, &self.context.plan.suite.own) {
            Err(error) if error.code == Code::SetupFailed => Ok(Vec::new()),
            receipts => receipts,
        }
    }
}

fn red_checks(receipts: &[Receipt]) -> Option<Feedback> {
    let red: Vec<&Receipt> = receipts.iter().filter(|receipt| !receipt.passed()).collect();
    let detail = |receipt: &&Receipt| {
        let names: String =
            receipt.test_report.failures.iter().take(50).map(|name| format!("\nfailed: {name}")).collect();
        format!("$ {}\n{}\n[{}]{names}", receipt.run, receipt.output, receipt.ending())
    };
    let first = red.first()?;
    let how = first.exit_code.map_or("timed out".into(), |code| format!("failed with exit {code}"));
    let others = if red.len() > 1 { format!(", and {} more did not pass", red.len() - 1) } else { String::new() };
    let summary = format!("`{}` {how}{others}", text::shorten(&text::one_line(&first.run), 80));
    Some(Feedback::new(Cause::Checks, summary, red.iter().map(detail).collect()))
}
