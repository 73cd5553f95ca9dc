//! Shows what the judge found, in few enough lines to read at a glance.

use anstyle::Style;

use super::console::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN};
use crate::base::text;
use crate::proof::Witness;
use crate::proof::judge::{Criterion, CriterionStatus, Measures};
use crate::proof::rules::Flag;
use crate::store::record::{Grade, Judged};

/// The lines that flags may take. Each is named before any is shown in full.
const LINES_FOR_FLAGS: usize = 12;
const LINES_FOR_WORDS: usize = 8;
const MOST_UNPINNED: usize = 8;
const MOST_WITNESSES: usize = 4;
const LONGEST_CODE: usize = 100;
const UNJUDGED: &str = "nothing shows that the tests hold this work, or that none was weakened";

pub fn style_of(grade: Grade) -> Style {
    match grade {
        Grade::Proven => GOOD,
        Grade::Unproven | Grade::Flagged => WARN,
        Grade::Failed => BAD,
    }
}

/// The verdict in a line.
pub fn verdict(page: &mut Page, judged: &Judged) {
    let grade = judged.grade();
    page.labelled(style_of(grade), &format!("{grade}:"), judged.summary());
}

/// The verdict and what to read, or that there are none to show.
pub fn describe(page: &mut Page, judged: Option<&Judged>) {
    page.line("");
    let Some(judged) = judged else {
        page.labelled(WARN, "unjudged:", UNJUDGED);
        return;
    };
    verdict(page, judged);
    reading_list(page, judged);
}

/// What to read before the diff, the most telling first.
pub fn reading_list(page: &mut Page, judged: &Judged) {
    if let Some(words) = &judged.last_words {
        page.line("").put(BOLD, "The agent says").styled_line(DIM, "  nothing has checked this");
        let lines: Vec<&str> = words.lines().filter(|line| !line.trim().is_empty()).collect();
        for line in lines.iter().take(LINES_FOR_WORDS) {
            page.line(format!("  {line}"));
        }
        and_more(page, lines.len(), LINES_FOR_WORDS);
    }
    flags(page, &judged.flag_details);
    unpinned(page, &judged.measures);
}

fn and_more(page: &mut Page, all: usize, shown: usize) {
    if all > shown {
        page.styled_line(DIM, format!("  and {} more; `--json` has them all", all - shown));
    }
}

pub fn unpinned(page: &mut Page, measures: &Measures) {
    if measures.unpinned.is_empty() {
        return;
    }
    page.line("").put(BOLD, "Unpinned lines").styled_line(DIM, "  broken on purpose, and no test failed");
    for line in measures.unpinned.iter().take(MOST_UNPINNED) {
        page.line(format!("  {line}"));
    }
    and_more(page, measures.unpinned.len(), MOST_UNPINNED);
}

/// Each criterion with its own tests. Nothing is shown if no test was named.
pub fn criteria(page: &mut Page, criteria: &[Criterion], with_source: bool) {
    if !are_linked(criteria) {
        return;
    }
    page.line("").styled_line(BOLD, "Criteria");
    for criterion in criteria {
        let style = if criterion.status == CriterionStatus::Uncovered { WARN } else { GOOD };
        page.put(PLAIN, format!("  {}. {}  ", criterion.number, criterion.text));
        page.styled_line(style, criterion.status.to_string());
        for test in &criterion.evidence {
            page.put(PLAIN, format!("     {}", test.test)).styled_line(DIM, format!("  {}", test.finding));
            for line in test.source.iter().filter(|_| with_source).flat_map(|source| source.lines()) {
                page.put(DIM, "       | ").line(line);
            }
        }
    }
}

pub fn are_linked(criteria: &[Criterion]) -> bool {
    criteria.iter().any(|criterion| criterion.status != CriterionStatus::Unlinked)
}

/// The verdict and the flags, indented under what was done with the work.
pub fn in_brief(page: &mut Page, judged: Option<&Judged>) {
    page.put(PLAIN, "  ");
    let Some(judged) = judged else {
        page.labelled(WARN, "unjudged:", UNJUDGED);
        return;
    };
    verdict(page, judged);
    flags(page, &judged.flag_details);
}

pub fn flags(page: &mut Page, flags: &[Flag]) {
    if flags.is_empty() {
        return;
    }
    page.line("").styled_line(BOLD, "Read first");
    let in_order = Flag::in_reading_order(flags.to_vec());
    let shown = &in_order[..flags.len().min(LINES_FOR_FLAGS)];
    let mut spare_lines = LINES_FOR_FLAGS - shown.len();
    for (place, flag) in shown.iter().enumerate() {
        page.put(PLAIN, "  ").labelled(WARN, &flag.kind.to_string(), flag.located());
        let needed = flag.details().len();
        if place == 0 || needed <= spare_lines {
            spare_lines = spare_lines.saturating_sub(needed);
            details(page, flag, "    ");
        }
    }
    and_more(page, flags.len(), shown.len());
}

/// A changed expectation's two sides, and its author's reason.
pub fn details(page: &mut Page, flag: &Flag, indent: &str) {
    for (label, words) in flag.details() {
        page.put(DIM, format!("{indent}{label:7}")).line(text::shorten(words, LONGEST_CODE));
    }
}

pub fn witnesses(page: &mut Page, witnesses: &[Witness]) {
    if witnesses.is_empty() {
        return;
    }
    page.line("").put(BOLD, "Witnesses").styled_line(DIM, "  green with the change, red without it");
    for Witness { test, red } in witnesses.iter().take(MOST_WITNESSES) {
        page.put(PLAIN, format!("  {}", text::one_line(test))).styled_line(DIM, format!("  {}", red.in_words()));
    }
    if witnesses.len() > MOST_WITNESSES {
        page.styled_line(DIM, format!("  and {} more", witnesses.len() - MOST_WITNESSES));
    }
}
