//! Measures how well the tests hold a green change, and lets that bear on its proof and its flags.

use std::collections::BTreeSet;

use super::criteria::{self, Known, Stage};
use super::probing::{Probed, Prober};
use super::test_passes::TestPasses;
use super::witnesses::is_among;
use super::{Checker, Green, Measures, Proof, Submission, feedback, pinning};
use crate::base::error::Result;
use crate::base::text;
use crate::config::settings::CriteriaRule;
use crate::proof::probes::Plan;
use crate::proof::rules::{self, ChangeReview, TestSources};
use crate::proof::{Receipt, Status, Witness};

/// Call it last: the checkout that it probes in is of no more use.
pub(super) fn measure(
    submission: &Submission<'_>,
    checker: &dyn Checker,
    review: &ChangeReview<'_>,
    receipts: &[Receipt],
    green: &mut Green,
) -> Result<()> {
    let sources = TestSources::new(review);
    let written = rules::written_tests(review);
    let passed = receipts.iter().flat_map(|receipt| receipt.test_report.statuses());
    let passed = passed.filter(|(id, status)| *status == Status::Passed && is_among(id, &written));
    let mut own: BTreeSet<String> = passed.map(|(id, _)| id.to_owned()).collect();
    own.extend(green.witnesses.iter().map(|witness| witness.test.clone()));

    let mut probed = Probed::default();
    if green.proof.is_some() {
        let asks_nothing =
            |id: &str| is_among(id, &written) && sources.in_change(id).is_some_and(|source| !source.asserts);
        probed = probe(submission, checker, review, receipts, green, &own, &asks_nothing)?;
    }

    if !probed.has_results() {
        probed.readers.extend(naming_a_changed_source(review, &sources, &green.witnesses));
    }

    let is_by_old_tests = green.proof == Some(Proof::BaseRed) && !green.witnesses.is_empty();
    let is_approved = submission.terms.has_approved_tests && green.proof == Some(Proof::BaseRed);
    let brought_the_tests = rules::touches_tests(review) && !is_approved;
    if brought_the_tests && !is_by_old_tests && !pinning::holds(&probed, &green.witnesses, &own) {
        green.proof = None;
    }
    let stage = Stage::Built {
        without: &green.receipts_without,
        witnesses: &green.witnesses,
        probed: &probed,
        is_proven: green.proof.is_some(),
    };
    let judged = criteria::judge(submission, &Known { review, sources: &sources, receipts, stage });
    let are_required = match submission.terms.criteria {
        Some(rule) => rule == CriteriaRule::Required,
        None => submission.terms.is_driven && brought_the_tests,
    };
    let uncovered = criteria::flags(&judged, submission.links, are_required && !submission.suite.own.is_empty());
    let unpinned = pinning::survivors(&probed);
    green.gaps = feedback::gaps(if brought_the_tests { &unpinned } else { &[] }, &uncovered);
    green.flags.extend(uncovered);
    if brought_the_tests && green.proof.is_some() {
        green.flags.extend(pinning::flags(&probed));
    }
    green.measures = Measures { probes: pinning::counts(&probed), unpinned, criteria: judged };
    green.unknown.extend(probed.notes);
    Ok(())
}

/// The witnesses that name the file of a changed source. With no probe to show otherwise, they are taken to read it.
fn naming_a_changed_source(review: &ChangeReview<'_>, sources: &TestSources<'_>, witnesses: &[Witness]) -> Vec<String> {
    let paths = review.changes.iter().map(|change| change.path.as_str());
    let changed: Vec<&str> = paths.filter(|path| rules::reader_of(path).is_some() && !review.is_test(path)).collect();
    let names_one = |test: &&String| {
        sources
            .in_change(test)
            .is_some_and(|source| changed.iter().any(|path| source.text.contains(text::file_name(path))))
    };
    witnesses.iter().map(|witness| &witness.test).filter(names_one).cloned().collect()
}

/// `own` are the ids of the change's own tests.
fn probe(
    submission: &Submission<'_>,
    checker: &dyn Checker,
    review: &ChangeReview<'_>,
    receipts: &[Receipt],
    green: &mut Green,
    own: &BTreeSet<String>,
    asks_nothing: &dyn Fn(&str) -> bool,
) -> Result<Probed> {
    let plan = Plan::of(review);
    if submission.terms.probes == 0 || plan.probes.is_empty() && plan.unread.is_empty() {
        return Ok(Probed { skipped: plan.probes.len(), ..Probed::default() });
    }
    if let Some(first) = plan.unread.first() {
        let files = text::count(plan.unread.len(), "changed source");
        green.unknown.push(format!("{files} could not be probed, such as {first}"));
    }
    let mut checks = Vec::new();
    for check in submission.suite.checks() {
        let Some(receipt) = receipts.iter().find(|receipt| receipt.check == check.id) else { continue };
        // A check with no known runner may be a linter, unless the change is what made it pass.
        let was_red = green.receipts_without.iter().any(|without| without.check == check.id && without.is_real_red());
        if receipt.test_report.ran.is_some() || receipt.test_report.names_tests() || was_red {
            checks.push((check, receipt));
        }
    }
    let first = own | &criteria::named_tests(submission, receipts);
    let passes = TestPasses::new(&plan, checks, &first);
    let mut site = checker.probe_site(submission.commit)?;
    let probed = Prober { submission, plan: &plan, passes, asks_nothing }.run(site.as_mut(), receipts)?;
    if probed.unreached > 0 && !probed.tried.is_empty() {
        let functions = text::count(probed.unreached, "changed function");
        green.unknown.push(format!("{functions} got no probe, within the bounds on their number and their time"));
    }
    Ok(probed)
}
