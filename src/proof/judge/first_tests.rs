//! Tests that are written before their code: whether they are red, and what they become once a person approves them.

use super::criteria::{self, Known, Stage};
use super::witnesses::is_among;
use super::{Cause, Checker, Feedback, Green, Judgement, Submission, Verdict, overlaid, reading};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::host::mask;
use crate::proof::rules::{self, ChangeReview, Flag, FlagKind, Overlay, Side, TestSources};
use crate::proof::toolchain::Toolchain;
use crate::proof::{Receipt, Status, Witness};

/// The most tests that are listed as red.
const MOST_LISTED: usize = 200;

/// Judges a change that should hold only tests, and red ones.
pub fn judge_tests_alone(submission: &Submission<'_>, checker: &dyn Checker) -> Judgement {
    let mut receipts = Vec::new();
    let verdict = reading::with_review(submission, |review| reach_verdict(submission, checker, review, &mut receipts));
    Judgement { receipts, verdict: verdict.unwrap_or_else(Verdict::Unfinished) }
}

fn reach_verdict(
    submission: &Submission<'_>,
    checker: &dyn Checker,
    review: &ChangeReview<'_>,
    receipts: &mut Vec<Receipt>,
) -> Result<Verdict> {
    let is_allowed =
        |change: &&Change| rules::changes_only_tests(review, change) || Toolchain::is_manifest(change.path.as_str());
    let code: Vec<&str> =
        submission.changes.iter().filter(|change| !is_allowed(change)).map(|change| change.path.as_str()).collect();
    if let Some(first) = code.first() {
        let summary = format!("only tests are wanted for now, and it changed {first}");
        return Ok(Verdict::Red(Feedback::new(Cause::Scope, summary, vec![code.join("\n")])));
    }
    if !rules::touches_tests(review) {
        return Ok(Verdict::Red(Feedback::new(Cause::NoChange, "no test was written", Vec::new())));
    }
    checker.phase("checks");
    let own = &submission.suite.own;
    receipts.extend(checker.check(Side::Candidate, submission.commit, own)?);
    let on_base = checker.check(Side::Base, submission.base, own)?;

    let written = rules::written_tests(review);
    let mut red_tests = Vec::new();
    let mut is_red = false;
    for (receipt, before) in receipts.iter().zip(&on_base).filter(|(receipt, _)| receipt.is_real_red()) {
        let report = &receipt.test_report;
        for (id, status) in report.statuses() {
            let was_red = before.test_report.status_of(id).is_some_and(Status::is_red);
            if let Status::Red(red) = status
                && (!was_red || is_among(id, &written))
            {
                red_tests.push(Witness { test: mask::stored(id), red });
            }
        }
        is_red |= !red_tests.is_empty() || !report.names_every_failure();
    }
    if !is_red {
        let details = receipts.iter().map(|receipt| receipt.report(20)).collect();
        return Ok(Verdict::Red(Feedback::new(
            Cause::Checks,
            "none of its tests fails under the spec's checks",
            details,
        )));
    }
    red_tests.truncate(MOST_LISTED);
    let mut found = Green { flags: reading::flags_in(submission, review)?, witnesses: red_tests, ..Green::default() };
    let known = Known { review, sources: &TestSources::new(review), receipts, stage: Stage::TestsAlone };
    found.measures.criteria = criteria::judge(submission, &known);
    found.flags.extend(criteria::flags(&found.measures.criteria, submission.links, submission.terms.is_driven));
    Ok(Verdict::TestsAreRed(found))
}

/// The flag of work whose tests were to be approved first.
pub fn unapproved(why: &str) -> Flag {
    Flag::new(FlagKind::Unapproved, format!("its tests were to be approved before its code was written, and {why}"))
}

/// A change's tests without its code.
pub struct FrozenTests {
    /// The base, with those tests.
    pub commit: CommitId,
    /// The test files.
    pub files: Vec<Change>,
    /// The sources that hold some of the tests.
    sources: Vec<RepoPath>,
}

impl FrozenTests {
    /// `None` if the change touches no test.
    pub fn of(submission: &Submission<'_>) -> Result<Option<Self>> {
        let overlay = reading::with_review(submission, |review| {
            let mut overlay = Overlay::of(review);
            let deleted = review.changes.iter().filter(|change| change.blob.is_none());
            overlay.files.extend(deleted.filter(|change| review.is_test(change.path.as_str())).cloned());
            Ok(overlay)
        })?;
        let files = overlay.files.clone();
        let sources = overlay.spliced.iter().map(|(path, _)| path.clone()).collect();
        Ok(overlaid::lay_over(submission, submission.base, overlay)?.map(|commit| Self { commit, files, sources }))
    }

    /// Every file that holds any of them.
    pub fn paths(&self) -> Vec<RepoPath> {
        self.files.iter().map(|file| &file.path).chain(&self.sources).cloned().collect()
    }

    /// `None` if a change on top of them leaves them as they are. Tests may be added beside those in a source.
    pub fn edits_in(&self, later: &Submission<'_>) -> Result<Option<Feedback>> {
        let is_frozen = |change: &&Change| self.files.iter().any(|file| file.path == change.path);
        let mut edited: Vec<String> =
            later.changes.iter().filter(is_frozen).map(|change| change.path.to_string()).collect();
        if !self.sources.is_empty() {
            let weakens_one = |flag: &Flag| {
                matches!(flag.kind, FlagKind::TestChanged | FlagKind::TestDeleted | FlagKind::TestSkipped)
                    && flag.path.as_ref().is_some_and(|path| self.sources.contains(path))
            };
            edited.extend(reading::flags_in_text(later)?.into_iter().filter(weakens_one).map(|flag| flag.message));
        }
        let Some(first) = edited.first() else { return Ok(None) };
        let summary = format!("it changed tests that a person approved: {first}");
        Ok(Some(Feedback::new(Cause::Scope, summary, vec![edited.join("\n")])))
    }
}
