//! `stats` prints what accepted work took.

use std::time::Duration;

use super::Context;
use super::console::{ACCENT, BOLD, DIM, GOOD, PLAIN, Page};
use crate::agent::{Figure, Usage};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::features::stats;
use crate::features::stats::{Figures, Spending, Stats};
use crate::spec::Need;
use crate::store::queue::Queue;

/// Show what accepted work took, all that was spent, and what each agent and model proved
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory stats")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let stats = stats::stats(&Queue::load_for(Need::Readiness, &context.project()?));
    context.console.result(&stats, |page| describe(page, &stats));
    context.console.findings(&stats.findings);
    context.console.next("`loop-factory board`");
    Ok(Exit::Done)
}

fn describe(page: &mut Page, stats: &Stats) {
    if stats.agents.is_empty() {
        page.line("no spec has been given to an agent yet");
        return;
    }
    let heading = format!(
        "{:12} {:>8}  {:15} {:>10} {:>9} {:>12}",
        "agent", "accepted", "first pass", "iterations", "cost", "lead time"
    );
    page.styled_line(DIM, heading);
    for each in &stats.agents {
        row(page, &each.agent, &each.figures);
    }
    let total = &stats.total;
    if stats.agents.len() > 1 {
        row(page, "all", total);
    }
    page.styled_line(DIM, "Iterations and cost are means for an accepted spec; lead time is the median.");
    if total.cost_unknown > 0 {
        let specs = text::count(total.cost_unknown, "spec");
        page.styled_line(DIM, format!("The cost of {specs} is unknown, and is left out."));
    }
    page.line("").put(PLAIN, format!("{:29}", "accepted each week")).put(ACCENT, sparkline(&stats.weekly));
    page.line(format!("  {} in the last 7 days", stats.weekly[stats::WEEKS - 1]));
    let Figures { accepted, proven, unjudged, .. } = *total;
    let others = accepted - proven - unjudged;
    page.line(format!("{:29}{proven} proven, {others} flagged or unproven, {unjudged} unjudged", "accepted work"));
    page.line(format!("{:29}{}", "false claims of done caught", total.false_claims));
    page.line(format!("{:29}{}", "loops stopped", total.loops_stopped));
    describe_spending(page, &stats.spent);
}

fn describe_spending(page: &mut Page, spent: &Spending) {
    let names: Vec<String> =
        spent.by_model.iter().map(|each| text::shorten(&each.share.spender().to_string(), 40)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max(15);
    let heading = format!(
        "{:width$} {:>6} {:>7} {:>9} {:>10} {:>12}",
        "agent and model", "specs", "proven", "accepted", "spent", "tokens"
    );
    page.line("").styled_line(DIM, heading);
    for (name, each) in names.iter().zip(&spent.by_model) {
        let amounts = amounts(each.share.usage, &each.share.unreported);
        page.put(BOLD, format!("{name:width$} "));
        page.line(format!("{:>6} {:>7} {:>9} {amounts}", each.specs, each.proven, each.accepted));
    }
    let padding = width + 25;
    let Spending { total, unaccepted, .. } = spent;
    page.put(BOLD, format!("{:padding$} ", "total")).line(amounts(total.usage, &total.unreported));
    if unaccepted.usage != Usage::default() {
        page.line(format!(
            "{:padding$} {}",
            "of that, on work not accepted",
            amounts(unaccepted.usage, &unaccepted.unreported)
        ));
    }
    if amounts(total.usage, &total.unreported).contains('+') {
        page.styled_line(DIM, "A + marks a sum that lacks what some agent did not report.");
    }
}

/// The two columns of dollars and tokens.
fn amounts(usage: Usage, unreported: &[Figure]) -> String {
    let cell = |figure, amount: Option<String>| match amount {
        Some(amount) if unreported.contains(&figure) => amount + "+",
        Some(amount) => amount,
        None => "unknown".to_owned(),
    };
    let dollars = cell(Figure::Usd, usage.usd.map(|usd| format!("${usd:.2}")));
    let tokens = cell(Figure::Tokens, usage.tokens.map(|tokens| tokens.to_string()));
    format!("{dollars:>10} {tokens:>12}")
}

fn sparkline(counts: &[usize]) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = counts.iter().max().copied().unwrap_or(0).max(1);
    counts.iter().map(|count| BARS[(count * 8).div_ceil(most)]).collect()
}

fn row(page: &mut Page, name: &str, figures: &Figures) {
    let absent = if figures.accepted == 0 { "-" } else { "unknown" };
    let first_pass = figures.first_pass_rate.map_or(absent.into(), |rate| format!("{:.0}%", rate * 100.0));
    let iterations = figures.mean_iterations.map_or(absent.into(), |mean| format!("{mean:.1}"));
    let cost = figures.mean_usd.map_or(absent.into(), |usd| format!("${usd:.2}"));
    let lead_time = match figures.median_lead_seconds.map(Duration::try_from_secs_f64) {
        Some(Ok(time)) => text::duration(time),
        _ => absent.into(),
    };
    let filled = (figures.first_pass_rate.unwrap_or(0.0) * 10.0).round() as usize;
    page.put(BOLD, format!("{:12} ", text::shorten(name, 12))).put(PLAIN, format!("{:>8}  ", figures.accepted));
    page.put(GOOD, "█".repeat(filled)).put(DIM, "░".repeat(10 - filled));
    page.line(format!(" {first_pass:>4} {iterations:>10} {cost:>9} {lead_time:>12}"));
}
