//! Shows what the judge found, in few enough lines to read at a glance.

use anstyle::Style;

use super::console::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN};
use crate::base::text;
use crate::proof::rules::Flag;
use crate::proof::{Red, Witness};
use crate::store::record::{Grade, Judged};

/// The lines that flags may take. Each is named before any is shown in full.
const LINES_FOR_FLAGS: usize = 12;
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

/// The verdict, the flags and the witnesses, or that there are none to show.
pub fn describe(page: &mut Page, judged: Option<&Judged>) {
    page.line("");
    let Some(judged) = judged else {
        page.labelled(WARN, "unjudged:", UNJUDGED);
        return;
    };
    verdict(page, judged);
    flags(page, &judged.flag_details);
    witnesses(page, &judged.witnesses);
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
    let mut in_order: Vec<&Flag> = flags.iter().collect();
    in_order.sort_by_key(|flag| flag.before.is_none());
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
    if flags.len() > shown.len() {
        let more = flags.len() - shown.len();
        page.styled_line(DIM, format!("  and {more} more; `--json` has them all"));
    }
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
        page.put(PLAIN, format!("  {}", text::one_line(test))).styled_line(DIM, format!("  {}", red_in_words(*red)));
    }
    if witnesses.len() > MOST_WITNESSES {
        page.styled_line(DIM, format!("  and {} more", witnesses.len() - MOST_WITNESSES));
    }
}

fn red_in_words(red: Red) -> &'static str {
    match red {
        Red::Assertion => "failed an assertion",
        Red::Error => "met an error",
        Red::Build => "did not build",
    }
}
