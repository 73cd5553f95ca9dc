//! The one judge: whether a change is green, whether it would have been red without it, how well its tests hold it, and
//! what a person should read.

mod criteria;
mod feedback;
mod first_tests;
mod judgement;
mod links;
mod measures;
mod measuring;
mod old_tests;
mod overlaid;
mod pinning;
mod probing;
mod reading;
mod reasons;
mod submission;
mod test_passes;
mod witnesses;

pub use feedback::{Cause, Feedback, conflict_markers, out_of_scope, red_checks};
pub use first_tests::{FrozenTests, judge_tests_alone, unapproved};
pub use judgement::{Green, Judgement, Proof, Verdict, why_unproven};
pub use links::{LINKS_EXAMPLE, LINKS_VARIABLE, Links, MAX_LINKS_BYTES};
pub use measures::{Criterion, CriterionStatus, Measures, NamedTest, ProbeCounts, Unpinned};
pub use reading::flags_in_text;
pub use reasons::{Reasons, last_words};
pub use submission::{Checker, ProbeSite, Submission, Terms};

use super::rules::{self, Side};
use super::{Outcome, Receipt};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::text;

pub fn judge(submission: &Submission<'_>, checker: &dyn Checker) -> Judgement {
    let mut receipts = Vec::new();
    let verdict = reach_verdict(submission, checker, &mut receipts).unwrap_or_else(Verdict::Unfinished);
    Judgement { receipts, verdict }
}

/// Asks the cheap questions first. `receipts` gets each check's as it runs.
fn reach_verdict(submission: &Submission<'_>, checker: &dyn Checker, receipts: &mut Vec<Receipt>) -> Result<Verdict> {
    checker.phase("checks");
    match checker.check(Side::Candidate, submission.commit, &submission.suite.checks()) {
        Err(error) if error.code == Code::SetupFailed && submission.commit != submission.base => {
            let feedback = Feedback::new(Cause::Setup, "set-up fails on the candidate", vec![error.message]);
            return Ok(Verdict::Red(feedback));
        }
        checked => receipts.extend(checked?),
    }
    // With red tests too, so that the agent hears of every fault at once.
    let linted = checker.lint(submission.base, submission.commit)?;
    let excused = excused_linters(&linted);
    receipts.extend(linted);
    if let Some(feedback) = red_checks(receipts) {
        return Ok(Verdict::Red(feedback));
    }

    let held_out = checker.check_held_out(submission.commit)?;
    let failed = held_out.iter().filter(|receipt| !receipt.passed()).count();
    receipts.extend(held_out);
    if failed > 0 {
        let summary = format!("{} failed", text::count(failed, "held-out check"));
        return Ok(Verdict::Red(Feedback::new(Cause::HeldOut, summary, Vec::new())));
    }
    let mut green = weigh(submission, checker, receipts)?;
    green.unknown.extend(excused);
    Ok(Verdict::Green(green))
}

/// A sentence for each linter or hook that was red, and passed since the change is not to blame.
pub fn excused_linters(receipts: &[Receipt]) -> Vec<String> {
    let excused = receipts.iter().filter(|receipt| receipt.outcome == Outcome::KnownFailures);
    let sentence = |receipt: &Receipt| {
        let command = text::shorten(&text::one_line(&receipt.run), 80);
        match receipt.exit_code {
            Some(126 | 127) => format!("`{command}` checked nothing: its program is missing; have `setup` install it"),
            _ => format!("`{command}` fails without the change too, or lacks a tool, so it did not count"),
        }
    };
    excused.map(sentence).collect()
}

/// Finds the proof and the flags of a green change.
fn weigh(submission: &Submission<'_>, checker: &dyn Checker, receipts: &[Receipt]) -> Result<Green> {
    // Before the old tests run in the candidate's checkout.
    let mut green = Green { checked_afresh: checker.has_checked_afresh(), ..Green::default() };
    if submission.changes.is_empty() {
        green.flags = rules::from_receipts(receipts, &[]);
        return Ok(green);
    }
    checker.phase("checks without the change");
    let on_base = checker.check_base(submission.base)?;
    reading::with_review(submission, |review| {
        green.flags = reading::flags_in(submission, review)?;
        let overlaid = overlaid::new_tests_on_base(submission, checker, review)?;
        let runs = witnesses::Runs { with: receipts, on_base: &on_base, overlaid: &overlaid };
        witnesses::compare(review, &submission.suite.own, &runs, &mut green);

        let old_tests = overlaid::old_tests_on_candidate(submission, checker, review, &on_base)?;
        let broken = old_tests::flags(&old_tests, receipts, &on_base, &green.flags);
        green.flags.extend(broken);
        green.flags.extend(rules::from_tests(receipts, &on_base, review));
        green.receipts_without = [on_base.as_slice(), &overlaid].concat();
        measuring::measure(submission, checker, review, receipts, &mut green)
    })?;
    Ok(green)
}
