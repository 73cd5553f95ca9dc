//! Shows how runs ended, and what to do next.

use std::time::Duration;

use anstyle::Style;

use super::console::{BAD, DIM, GOOD, Page, WARN};
use crate::base::text;
use crate::run::{RunReport, Runs};
use crate::store::record::RunOutcome;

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
        let (style, outcome) = styled(Some(run.outcome));
        page.labelled(style, &format!("{outcome:8}"), format!("{}: {}", run.id, run.reason));
        if let Some(branch) = &run.branch {
            let place = run
                .commit
                .as_ref()
                .map_or(format!("{} {branch}", if run.published { "pushed as" } else { "on" }), |commit| {
                    format!("accepted as {commit:.10}")
                });
            let time = text::duration(Duration::try_from_secs_f64(run.seconds).unwrap_or_default());
            let facts =
                [Some(text::count(run.iterations as usize, "iteration")), Some(time), run.usage.cost(), Some(place)];
            page.put(DIM, format!("{:9}{}", "", facts.into_iter().flatten().collect::<Vec<_>>().join(", "))).line("");
        }
        if let Some(pull) = &run.pull_request {
            page.line(format!("{:9}{}", "", pull.url));
        }
        if !run.lessons.is_empty() {
            let place = if run.published { "on a branch of their own" } else { "see `loop-factory memory list`" };
            page.put(DIM, format!("{:9}{} proposed: {place}", "", text::count(run.lessons.len(), "lesson"))).line("");
        }
        for flag in &run.flag_details {
            page.labelled(WARN, &format!("{:9}{}", "", flag.kind), &flag.message);
        }
    }
    if runs.runs.len() != 1 {
        page.line(runs.summary());
    }
}

/// What went wrong comes before what waits, and that before what was passed over.
pub fn next_step(runs: &Runs) -> String {
    let urgency = |run: &&RunReport| match run.outcome {
        _ if run.exit != crate::base::error::Exit::Done => 0,
        RunOutcome::Skipped => 2,
        _ if run.accepted => 3,
        _ => 1,
    };
    let most_urgent = runs.runs.iter().filter(|run| !run.hint.is_empty()).min_by_key(urgency);
    most_urgent.map_or("`loop-factory scan`".into(), |run| run.hint.clone())
}
