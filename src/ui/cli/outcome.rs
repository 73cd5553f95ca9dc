//! Shows how runs ended, and what to do next.

use std::time::Duration;

use anstyle::Style;

use super::console::{BAD, DIM, GOOD, Page, WARN};
use super::judgement;
use crate::base::error::Exit;
use crate::base::text;
use crate::run::{RunReport, Runs};
use crate::store::record::RunOutcome;

const MOST_UNPINNED: usize = 3;
/// How much is shown of words that `runs show` has in full.
const LONGEST_LINE: usize = 300;

/// The style and the word for an outcome. A run that has none has only started.
pub fn styled(outcome: Option<RunOutcome>) -> (Style, String) {
    let style = match outcome {
        Some(RunOutcome::Proven) => GOOD,
        Some(RunOutcome::Skipped) | None => DIM,
        Some(RunOutcome::Failed | RunOutcome::Error | RunOutcome::Halted | RunOutcome::Refused) => BAD,
        Some(_) => WARN,
    };
    (style, outcome.map_or("started".into(), |outcome| outcome.to_string()))
}

pub fn describe(page: &mut Page, runs: &Runs) {
    for run in &runs.runs {
        describe_one(page, run);
    }
    if runs.runs.len() != 1 {
        page.line(runs.summary());
    }
}

fn describe_one(page: &mut Page, run: &RunReport) {
    let indent = " ".repeat(9);
    let (style, outcome) = styled(Some(run.outcome));
    page.labelled(style, &format!("{outcome:8}"), format!("{}: {}", run.id, run.reason));
    if let Some(branch) = &run.branch {
        let time = Duration::try_from_secs_f64(run.seconds).unwrap_or_default();
        let mut facts = vec![text::count(run.iterations as usize, "iteration"), text::duration(time)];
        if let Some(cost) = run.usage.least_cost(&run.unenforced) {
            facts.push(cost);
        }
        facts.push(match &run.commit {
            Some(commit) => {
                let place = run.accepted_on.as_ref().map_or("a detached HEAD", |branch| branch.as_str());
                format!("accepted as {commit:.10} on {place}")
            }
            None if run.published => format!("pushed as {branch}"),
            None => format!("on {branch}"),
        });
        page.styled_line(DIM, format!("{indent}{}", facts.join(", ")));
    }
    for handover in &run.handovers {
        page.styled_line(DIM, format!("{indent}{}", text::shorten(&handover.describe(), LONGEST_LINE)));
    }
    if let Some(words) = &run.last_words {
        page.put(DIM, format!("{indent}the agent says: ")).line(text::shorten(&text::one_line(words), LONGEST_LINE));
    }
    if let Some(pull) = &run.pull_request {
        page.line(format!("{indent}{}", pull.url));
    }
    if !run.lessons.is_empty() {
        let place = if run.published { "on a branch of their own" } else { "see `loop-factory memory list`" };
        page.styled_line(DIM, format!("{indent}{} proposed: {place}", text::count(run.lessons.len(), "lesson")));
    }
    for flag in &run.flag_details {
        page.labelled(WARN, &format!("{indent}{}", flag.kind), flag.located());
        judgement::details(page, flag, &format!("{indent}  "));
    }
    if run.measures.probes.skipped > 0
        && let Some(counts) = run.measures.probes.in_words()
    {
        page.styled_line(DIM, format!("{indent}probes: {counts}"));
    }
    for line in run.measures.unpinned.iter().take(MOST_UNPINNED) {
        page.put(DIM, format!("{indent}no test failed at ")).line(line.to_string());
    }
}

/// Picks the hint to show. What went wrong comes before what waits, and that before what was passed over.
pub fn next_step(runs: &Runs) -> String {
    let with_hints = runs.runs.iter().filter(|run| !run.hint.is_empty());
    match with_hints.min_by_key(|run| rank(run)) {
        Some(most_urgent) if runs.was_cut_short() && runs.runs.len() > 1 => {
            format!("{}. To take up the other specs too, repeat this command instead", most_urgent.hint)
        }
        Some(most_urgent) => most_urgent.hint.clone(),
        None => "`loop-factory scan`".into(),
    }
}

/// How long a run's hint can wait: the lowest is the most urgent.
fn rank(run: &RunReport) -> u8 {
    if run.exit != Exit::Done {
        0
    } else if run.outcome == RunOutcome::Skipped {
        2
    } else if run.accepted {
        3
    } else {
        1
    }
}
