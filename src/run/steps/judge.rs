//! Puts a run's candidate before the judge, with what only a run knows of it.

use super::check_site::Start;
use super::checks;
use super::context::RunContext;
use super::probe_site::ProbedCheckout;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::host::git::{Author, Change};
use crate::proof::Receipt;
use crate::proof::judge::{
    self, Cause, Checker, Feedback, FrozenTests, Judgement, Links, ProbeSite, Reasons, Submission, Terms, Verdict,
};
use crate::proof::rules::{self, Side};
use crate::run::checkouts::{KeptWork, Role};
use crate::run::planning::first_tests::FirstTests;
use crate::run::planning::plan::Plan;
use crate::spec::Check;
use crate::store::record::Approval;

/// A run's work as it stands.
pub struct RunWork<'a> {
    /// How far down the list of agents its builder is.
    pub handovers: usize,
    pub base: &'a CommitId,
    pub commit: &'a CommitId,
    /// What the agent changed under `factory/`, which the commit leaves out.
    pub records_touched: &'a [RepoPath],
    /// Files that a new base left conflict markers in.
    pub conflicts: &'a [RepoPath],
    /// The last agent failed, and changed nothing.
    pub agent_did_nothing: bool,
    pub notes: &'a str,
    pub links: &'a Links,
}

pub fn judge(context: &RunContext<'_>, plan: &Plan, work: &RunWork<'_>) -> Judgement {
    let checker = RunChecker { context, plan, work };
    let mut judgement = checker.judge().unwrap_or_else(|error| unchecked(Verdict::Unfinished(error)));
    let kept = KeptWork::of(context.environment, &context.id);
    if let Verdict::Green(green) | Verdict::TestsAreRed(green) = &mut judgement.verdict {
        green.flags.extend(kept.flags());
    } else {
        // Only a green candidate has flags to name it in.
        for line in kept.lines() {
            context.progress.feedback(&format!("left out: {line}"));
        }
    }
    judgement
}

fn unchecked(verdict: Verdict) -> Judgement {
    Judgement { receipts: Vec::new(), verdict }
}

struct RunChecker<'a> {
    context: &'a RunContext<'a>,
    plan: &'a Plan,
    work: &'a RunWork<'a>,
}

impl RunChecker<'_> {
    fn judge(&self) -> Result<Judgement> {
        let environment = self.context.environment;
        let RunWork { base, commit, notes, links, .. } = *self.work;
        let changes = environment.repository.changes(base, commit, &[])?;
        if let Some(feedback) = self.unfit_to_check(&changes)? {
            return Ok(unchecked(Verdict::Red(feedback)));
        }
        let submission = Submission {
            repository: &environment.repository,
            prefix: &environment.prefix,
            base,
            commit,
            changes: &changes,
            suite: &self.plan.suite,
            scope: &self.plan.spec().scope,
            test_patterns: &environment.settings.tests,
            reasons: &Reasons::in_notes(notes),
            criteria: &self.plan.spec().criteria,
            links,
            terms: Terms {
                is_driven: self.plan.agents.implementer_after(self.work.handovers)?.agent.is_driven(),
                ..Terms::of(&environment.settings.proof)
            },
        };
        match &self.plan.first_tests {
            FirstTests::NotAsked => Ok(judge::judge(&submission, self)),
            FirstTests::ToWrite => Ok(judge::judge_tests_alone(&submission, self)),
            FirstTests::Approved(approval) => self.judge_beyond(approval, &submission),
            FirstTests::Missed => Ok(self.judge_unapproved(&submission, "nobody has approved them on this machine")),
        }
    }

    /// Judges what the candidate adds to the tests that a person approved, as if the base had had those.
    fn judge_beyond(&self, approval: &Approval, submission: &Submission<'_>) -> Result<Judgement> {
        let repository = submission.repository;
        let changes = repository.changes(&approval.base, &approval.commit, &[])?;
        let approved = Submission { base: &approval.base, commit: &approval.commit, changes: &changes, ..*submission };
        let Some(frozen) = FrozenTests::of(&approved)? else { return Ok(judge::judge(submission, self)) };
        let merged = repository.merge(&approval.base, &frozen.commit, submission.base)?;
        if let Some(path) = merged.conflicts.first() {
            return Ok(self.judge_unapproved(submission, &format!("the approved {path} conflicts with its new base")));
        }
        let base = repository.commit(&merged.tree, &[submission.base], "The approved tests", Author::Factory)?;
        let changes = repository.changes(&base, submission.commit, &[])?;
        let terms = Terms { has_approved_tests: true, ..submission.terms };
        let rest = Submission { base: &base, changes: &changes, terms, ..*submission };
        Ok(match frozen.edits_in(&rest)? {
            Some(feedback) => unchecked(Verdict::Red(feedback)),
            None => judge::judge(&rest, self),
        })
    }

    fn judge_unapproved(&self, submission: &Submission<'_>, why: &str) -> Judgement {
        let mut judgement = judge::judge(submission, self);
        if let Verdict::Green(green) = &mut judgement.verdict {
            green.flags.push(judge::unapproved(why));
        }
        judgement
    }

    /// What the agent left out is output after all, if set-up and the checks make it from the candidate.
    fn drop_reproduced_work(&self) -> Result<()> {
        let checked = self.context.checkout(Role::Candidate);
        if checked.commit() != Some(self.work.commit) {
            return Ok(());
        }
        self.context.checkout(Role::Agent).drop_reproduced(&self.context.id, &checked)
    }

    /// Finds what makes a candidate red whatever its checks would say.
    fn unfit_to_check(&self, changes: &[Change]) -> Result<Option<Feedback>> {
        let spec = self.plan.spec();
        let mut attempted = changes.to_vec();
        for path in self.work.records_touched {
            attempted.push(Change::file(path.clone(), None));
        }
        let violations = rules::scope_violations(&attempted, self.context.environment.prefix.as_str(), &spec.scope);
        if let Some(feedback) = judge::out_of_scope(&violations) {
            return Ok(Some(feedback));
        }
        if let Some(feedback) = judge::conflict_markers(&self.unresolved_conflicts()?) {
            return Ok(Some(feedback));
        }
        if changes.is_empty() && (spec.verification.is_manual() || self.work.agent_did_nothing) {
            return Ok(Some(Feedback::new(Cause::NoChange, "nothing was changed", Vec::new())));
        }
        Ok(None)
    }

    fn unresolved_conflicts(&self) -> Result<Vec<RepoPath>> {
        let repository = &self.context.environment.repository;
        let mut unresolved = Vec::new();
        for path in self.work.conflicts {
            let Some(content) = repository.text_at(self.work.commit, path)? else { continue };
            if content.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")) {
                unresolved.push(path.clone());
            }
        }
        Ok(unresolved)
    }
}

impl Checker for RunChecker<'_> {
    fn phase(&self, name: &str) {
        self.context.progress.phase(name);
    }

    fn check(&self, side: Side, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>> {
        let start = if [self.work.commit, self.work.base].contains(&commit) { Start::Afresh } else { Start::AsLeft };
        let receipts = checks::run_from(start, self.context, self.plan, side.into(), commit, checks)?;
        if side == Side::Candidate {
            self.drop_reproduced_work()?;
        }
        Ok(receipts)
    }

    fn check_base(&self, base: &CommitId) -> Result<Vec<Receipt>> {
        self.check(Side::Base, base, &self.plan.suite.checks())
    }

    fn lint(&self, base: &CommitId, commit: &CommitId) -> Result<Vec<Receipt>> {
        checks::run_lint(self.context, self.plan, base, commit)
    }

    fn check_held_out(&self, commit: &CommitId) -> Result<Vec<Receipt>> {
        checks::run_held_out(self.context, self.plan, commit)
    }

    fn has_checked_afresh(&self) -> bool {
        [Role::Candidate, Role::HeldOut].into_iter().all(|role| !self.context.checkout(role).is_reused())
    }

    fn probe_site(&self, commit: &CommitId) -> Result<Box<dyn ProbeSite + '_>> {
        let RunContext { environment, key, .. } = *self.context;
        let checkout = checks::site(self.context, self.plan).load(Role::Candidate, commit, Start::AsLeft)?;
        Ok(Box::new(ProbedCheckout { checkout, commit: commit.clone(), environment, key, checker: self, holds: None }))
    }
}
