//! Finds what stands for each criterion, among the tests that the change's author named for it.

use std::collections::BTreeSet;

use super::probing::Probed;
use super::{Criterion, CriterionStatus, Links, NamedTest, Submission};
use crate::base::text;
use crate::host::mask;
use crate::proof::file_names::joined;
use crate::proof::rules::{ChangeReview, Flag, FlagKind, Side, TestSource, TestSources};
use crate::proof::{Receipt, Red, Status, Witness, test_names};

/// How many of a criterion's tests have their source kept, since that goes into a tracked record.
const MOST_SOURCES: usize = 3;
const MOST_LINES: usize = 30;
const LONGEST_LINE: usize = 160;

/// What is known of the tests.
pub(super) struct Known<'a> {
    pub review: &'a ChangeReview<'a>,
    pub sources: &'a TestSources<'a>,
    pub receipts: &'a [Receipt],
    pub stage: Stage<'a>,
}

pub(super) enum Stage<'a> {
    /// The receipts are green. `without` are those from without the change.
    Built { without: &'a [Receipt], witnesses: &'a [Witness], probed: &'a Probed, is_proven: bool },
    /// There are only tests so far, and the receipts are red.
    TestsAlone,
}

/// What one name shows.
struct Shown {
    status: CriterionStatus,
    red: Option<Red>,
    finding: String,
}

impl Shown {
    fn new(status: CriterionStatus, finding: impl Into<String>) -> Self {
        Self { status, red: None, finding: finding.into() }
    }
}

/// The ids of all the tests that are named for any criterion.
pub(super) fn named_tests(submission: &Submission<'_>, receipts: &[Receipt]) -> BTreeSet<String> {
    let names = (1..=submission.criteria.len()).flat_map(|number| submission.links.tests_for(number));
    names.flat_map(|name| results_of(name, receipts)).map(|(id, _)| id.to_owned()).collect()
}

fn results_of<'r>(name: &str, receipts: &'r [Receipt]) -> Vec<(&'r str, Status)> {
    let mut results = Vec::new();
    for report in receipts.iter().map(|receipt| &receipt.test_report) {
        let meant = test_names::meant_by(name, report.statuses().map(|(id, _)| id));
        results.extend(meant.into_iter().filter_map(|id| Some((id, report.status_of(id)?))));
    }
    results
}

pub(super) fn judge(submission: &Submission<'_>, known: &Known<'_>) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    for (number, wording) in (1..).zip(submission.criteria) {
        let names = submission.links.tests_for(number);
        let mut statuses = Vec::new();
        let mut evidence = Vec::new();
        for (place, name) in names.iter().enumerate() {
            let results = results_of(name, known.receipts);
            let source = known.sources.anywhere(results.first().map_or(name, |(id, _)| id));
            let Shown { status, red, finding } = known.show(name, &results, source.as_ref());
            statuses.push(status);
            evidence.push(NamedTest {
                test: plain(name),
                red,
                finding,
                place: source.as_ref().map(|source| mask::stored(&format!("{}:{}", source.path, source.line))),
                source: source.filter(|_| place < MOST_SOURCES).map(|source| excerpt(&source.text)),
            });
        }
        let best = [CriterionStatus::Witnessed, CriterionStatus::Held].into_iter().find(|good| statuses.contains(good));
        let without_any =
            if submission.links.is_absent() { CriterionStatus::Unlinked } else { CriterionStatus::Uncovered };
        let tests = names.iter().map(|name| plain(name)).collect();
        criteria.push(Criterion {
            number,
            text: wording.clone(),
            tests,
            status: best.unwrap_or(without_any),
            evidence,
        });
    }
    criteria
}

fn plain(name: &str) -> String {
    text::shorten(&text::one_line(&mask::stored(name)), 300)
}

/// The start of a test, less the indentation that its first line has lost already.
fn excerpt(source: &str) -> String {
    let source = mask::code(source);
    let lines: Vec<&str> = source.lines().collect();
    let indentation = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let closes = lines.last().is_some_and(|last| last.trim_start().starts_with(['}', ')']) || last.trim() == "end");
    let least = lines.iter().skip(1).filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let is_decorated = source.starts_with('@');
    let lost = if closes || is_decorated { least } else { least.saturating_sub(4) };
    let shown = |line: &&str| text::shorten(&text::inert(&line[lost.min(indentation(line))..]), LONGEST_LINE);
    let mut kept: Vec<String> = lines.iter().take(MOST_LINES).map(shown).collect();
    if lines.len() > MOST_LINES {
        kept.push("...".into());
    }
    kept.join("\n")
}

impl Known<'_> {
    fn show(&self, name: &str, results: &[(&str, Status)], source: Option<&TestSource>) -> Shown {
        if results.is_empty() {
            return self.show_unreported(name, source);
        }
        if source.is_some_and(|source| !source.asserts && source.calls.is_empty()) {
            return Shown::new(CriterionStatus::Uncovered, "it does nothing");
        }
        let first_red =
            results.iter().find_map(|(_, status)| if let Status::Red(red) = status { Some(*red) } else { None });
        let passed: Vec<&str> =
            results.iter().filter(|(_, status)| *status == Status::Passed).map(|(id, _)| *id).collect();
        match (&self.stage, first_red) {
            (Stage::TestsAlone, Some(red)) => {
                Shown { red: Some(red), ..Shown::new(CriterionStatus::Witnessed, format!("it {}", red.in_words())) }
            }
            (Stage::Built { .. }, Some(_)) => Shown::new(CriterionStatus::Uncovered, "it fails"),
            _ if passed.is_empty() => Shown::new(CriterionStatus::Uncovered, "it is skipped"),
            (Stage::TestsAlone, None) => Shown::new(CriterionStatus::Held, "it passes already"),
            (Stage::Built { without, witnesses, probed, .. }, None) => {
                show_passed(&passed, source, without, witnesses, probed)
            }
        }
    }

    /// A name that no runner reported. Where none could have, its check stands in for it, if it exists.
    fn show_unreported(&self, name: &str, source: Option<&TestSource>) -> Shown {
        let is_unbuilt = |receipt: &Receipt| !receipt.passed() && receipt.test_report.unfinished > 0;
        if matches!(self.stage, Stage::TestsAlone) && source.is_some() && self.receipts.iter().any(is_unbuilt) {
            let finding = format!("it {}", Red::Build.in_words());
            return Shown { red: Some(Red::Build), ..Shown::new(CriterionStatus::Witnessed, finding) };
        }
        let unnamed: Vec<&Receipt> =
            self.receipts.iter().filter(|receipt| !receipt.test_report.names_tests()).collect();
        let is_check = unnamed.iter().any(|receipt| receipt.check == name || receipt.run == name);
        let may_have_run = unnamed.len() == self.receipts.len() || source.is_none();
        if unnamed.is_empty() || !(is_check || (may_have_run && (source.is_some() || self.is_in_a_file(name)))) {
            return Shown::new(CriterionStatus::Uncovered, "no test of this name ran");
        }
        match self.stage {
            Stage::Built { is_proven: false, .. } => {
                Shown::new(CriterionStatus::Held, "its check names no test, and proves nothing")
            }
            _ => Shown::new(CriterionStatus::Witnessed, "its check names no test, and is red without the change"),
        }
    }

    /// Whether a name is a test file, or such a file and some words that stand in it.
    fn is_in_a_file(&self, name: &str) -> bool {
        let (file, words) = name.split_once("::").unwrap_or((name, ""));
        let Some(path) = joined(self.review.prefix.trim_end_matches('/'), file) else { return false };
        let is_changed = self.review.changes.iter().any(|change| change.path.as_str() == path);
        let was_there = || (self.review.base_files_in)("").iter().any(|old| old.as_str() == path);
        self.review.is_test(&path) && (is_changed || was_there()) && {
            let content = (self.review.read)(Side::Candidate, &path);
            !content.is_empty() && content.contains(words)
        }
    }
}

fn show_passed(
    ids: &[&str],
    source: Option<&TestSource>,
    without: &[Receipt],
    witnesses: &[Witness],
    probed: &Probed,
) -> Shown {
    let caught = ids.iter().map(|id| probed.caught_by(id)).max().unwrap_or(0);
    let red = witnesses.iter().filter(|witness| ids.contains(&witness.test.as_str())).map(|witness| witness.red).min();
    let catches = format!("caught {}", text::count(caught, "probe"));
    let Some(red) = red else {
        // Only the spec's own checks run the change's tests without its code.
        let passed_without =
            |id: &&str| without.iter().any(|receipt| receipt.test_report.status_of(id) == Some(Status::Passed));
        let finding = match ids.iter().all(passed_without) {
            true => "it passes without the change too",
            false => "it passes, but the spec's checks did not show it failing without the change",
        };
        if caught > 0 {
            return Shown::new(CriterionStatus::Witnessed, format!("{finding}; it {catches}"));
        }
        return Shown::new(CriterionStatus::Held, finding);
    };
    let failure = format!("without the change it {}", red.in_words());
    let calls_the_change = |source: &TestSource| {
        let mut changed = probed.tried.iter().filter_map(|tried| tried.probe.unit.function.as_ref());
        changed.any(|function| source.calls.contains(function))
    };
    let had_its_chance = probed.has_results() && probed.unreached == 0;
    let (status, finding) = match source {
        _ if caught > 0 => (CriterionStatus::Witnessed, format!("{failure}, and it {catches}")),
        Some(source) if !source.asserts => (CriterionStatus::Uncovered, "it has no assertion".to_owned()),
        Some(source) if had_its_chance && !calls_the_change(source) => {
            (CriterionStatus::Uncovered, "it passes however the change is broken".to_owned())
        }
        _ => (CriterionStatus::Witnessed, failure),
    };
    Shown { status, red: Some(red), finding }
}

/// A flag for each criterion that nothing stands for, or one for a list that is needed and cannot be had.
pub(super) fn flags(criteria: &[Criterion], links: &Links, are_required: bool) -> Vec<Flag> {
    let flag = |message: String| Flag::new(FlagKind::Uncovered, mask::stored(&message));
    match links {
        _ if criteria.is_empty() => Vec::new(),
        Links::Absent if are_required => vec![flag("no test is named for any criterion".into())],
        Links::Absent => Vec::new(),
        Links::Unreadable(why) => vec![flag(format!("the list of each criterion's tests cannot be read: {why}"))],
        Links::Given(_) => {
            let uncovered = criteria.iter().filter(|criterion| criterion.status == CriterionStatus::Uncovered);
            uncovered.map(|criterion| flag(why_uncovered(criterion))).collect()
        }
    }
}

fn why_uncovered(criterion: &Criterion) -> String {
    let why = match criterion.evidence.first() {
        Some(first) => format!("`{}`: {}", first.test, first.finding),
        None => "no test is named for it".to_owned(),
    };
    format!("criterion {} ({}): {why}", criterion.number, text::shorten(&text::one_line(&criterion.text), 60))
}
