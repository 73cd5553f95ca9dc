//! How a plan looks in a terminal: a question, the standing answers, the chain, or what was written.

use super::console::{ACCENT, BAD, BOLD, DIM, GOOD, Page, WARN};
use crate::base::text::count;
use crate::features::plan::{Decision, ProposedSpec, Source, Status, Step};

/// All of it, for a command that prints one step and ends.
pub fn describe(page: &mut Page, status: &Status) {
    if status.done {
        return written(page, status);
    }
    if status.asked == 0 && status.step != Step::Plan {
        facts(page, status, 0);
        page.line("");
    }
    open_step(page, status);
}

/// What the planner has found in the code, from this place in the list on.
pub fn facts(page: &mut Page, status: &Status, from: usize) {
    page.list("From the code", status.facts.iter().skip(from).map(|fact| fact.in_words()));
}

pub fn open_step(page: &mut Page, status: &Status) {
    match status.step {
        Step::Question => question(page, status),
        Step::Standing => standing(page, status),
        Step::Plan => chain(page, status),
        Step::Working | Step::Done => {}
    }
}

/// What can be typed at a terminal.
pub fn keys_for(status: &Status) -> &'static str {
    match status.step {
        Step::Question => "Enter accepts a. Or give a letter, your own answer, `skip`, or `enough`.",
        Step::Standing => "Enter accepts them. Or correct one with KEY=TEXT, or say what to change.",
        _ if status.faults.is_empty() => "Say `approve`, or `edit`, or what to change.",
        _ => "Say `edit`, or what to change.",
    }
}

fn question(page: &mut Page, status: &Status) {
    let left = status.remaining.saturating_sub(1);
    let most = status.most_remaining.saturating_sub(1);
    let after = match (left, most) {
        (_, 0) => "the last".to_owned(),
        _ if left == most => format!("{left} left"),
        _ => format!("{left} left, {most} at most"),
    };
    page.put(DIM, format!("[question {}; {after}{}] ", status.asked + 1, so_far(status)));
    page.styled_line(BOLD, status.question.as_deref().unwrap_or_default());
    page.labelled(DIM, "  why:", status.why.as_deref().unwrap_or_default());
    for (letter, option) in ('a'..).zip(&status.options) {
        page.put(ACCENT, format!("  {letter}) "));
        if letter == 'a' {
            page.put(BOLD, option).styled_line(GOOD, " (recommended)");
        } else {
            page.line(option);
        }
    }
}

fn standing(page: &mut Page, status: &Status) {
    if !status.standing.is_empty() {
        page.styled_line(BOLD, "The standing answers");
    }
    for decision in &status.standing {
        page.labelled(ACCENT, &format!("  {}:", decision.key), &decision.answer);
    }
    decisions(page, status);
    ask(page, status);
}

fn decisions(page: &mut Page, status: &Status) {
    let is_revised = |decision: &&Decision| status.revised.contains(&decision.key);
    let unchanged = status.decisions.iter().filter(|decision| !is_revised(decision));
    let (assumed, decided): (Vec<&Decision>, Vec<&Decision>) =
        unchanged.partition(|decision| decision.source == Source::Assumed);
    let in_words = |decision: &Decision| format!("{}: {} {}", decision.key, decision.question, decision.answer);
    page.list("Decided", decided.into_iter().map(in_words));
    page.list("Assumed", assumed.into_iter().map(in_words));
    let revised = status.decisions.iter().chain(&status.standing).filter(is_revised);
    page.list("Reworded, to follow what you said", revised.map(in_words));
}

fn chain(page: &mut Page, status: &Status) {
    // A check must be shown as it would run.
    page.as_code();
    page.styled_line(BOLD, format!("The plan: {}", count(status.specs.len(), "spec")));
    for (number, spec) in (1..).zip(&status.specs) {
        proposed(page.line(""), number, spec);
    }
    decisions(page, status);
    page.line("");
    for fault in &status.faults {
        page.labelled(BAD, "fault:", fault);
    }
    if status.regression.is_empty() {
        page.labelled(
            WARN,
            "no regression check:",
            "nothing runs the other tests until `regression` is set in factory/factory.toml",
        );
    }
    for check in &status.regression {
        page.put(DIM, "each must also pass ").styled_line(ACCENT, check);
    }
    let has_commands = status.specs.iter().any(|spec| !spec.is_manual());
    if has_commands && !status.checks_tried {
        page.labelled(
            WARN,
            "not tried:",
            "there is no sandbox, so the checks first run when you approve, with your rights",
        );
    } else if has_commands && status.faults.is_empty() {
        page.labelled(GOOD, "tested:", "each check runs, and none is green yet");
    }
    if status.faults.is_empty() {
        ask(page, status);
    } else {
        page.styled_line(BAD, format!("It cannot be approved with these faults{}.", so_far(status)));
    }
}

fn proposed(page: &mut Page, number: usize, spec: &ProposedSpec) {
    let after =
        if spec.depends_on.is_empty() { String::new() } else { format!(", after {}", spec.depends_on.join(", ")) };
    page.put(BOLD, format!("{number}. {}: {}", spec.id, spec.title));
    page.styled_line(DIM, format!(" ({} risk{after})", spec.risk));
    if !spec.context.is_empty() {
        page.labelled(DIM, "   context", &spec.context);
    }
    for fact in &spec.facts {
        page.labelled(DIM, "   fact   ", fact.in_words());
    }
    for criterion in &spec.criteria {
        page.labelled(DIM, "   must   ", criterion);
    }
    for constraint in &spec.constraints {
        page.labelled(DIM, "   keeps  ", constraint);
    }
    for check in &spec.checks {
        page.put(DIM, "   check   ").styled_line(ACCENT, check);
    }
    page.labelled(DIM, "   scope  ", spec.scope.join("  "));
    if !spec.decisions.is_empty() {
        page.labelled(DIM, "   decides", spec.decisions.join(" "));
    }
}

fn ask(page: &mut Page, status: &Status) {
    page.line("").put(BOLD, status.question.as_deref().unwrap_or_default());
    page.styled_line(DIM, cost(status).map(|cost| format!(" ({cost} so far)")).unwrap_or_default());
}

fn written(page: &mut Page, status: &Status) {
    for spec in &status.specs {
        page.labelled(GOOD, "planned", format!("{}: {}", spec.id, spec.title));
    }
    let tally = |source| status.decisions.iter().filter(|decision| decision.source == source).count();
    let answers =
        [Source::Typed, Source::Accepted, Source::Assumed].map(|source| format!("{} {source}", tally(source)));
    let cost = cost(status).map_or("its agent reports no cost".to_owned(), |cost| format!("it cost {cost}"));
    page.labelled(GOOD, "grilled", format!("{}: {}; {cost}", status.id, answers.join(", ")));
}

fn cost(status: &Status) -> Option<String> {
    status.cost.usage.least_cost(&status.cost.unreported)
}

fn so_far(status: &Status) -> String {
    cost(status).map(|cost| format!("; {cost} so far")).unwrap_or_default()
}
