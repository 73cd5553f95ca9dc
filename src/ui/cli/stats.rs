//! `stats`

use std::time::Duration;

use super::Context;
use super::console::{ACCENT, BOLD, DIM, GOOD, PLAIN, Page};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::features::stats;
use crate::features::stats::{Figures, Stats};
use crate::spec::Need;
use crate::store::queue::Queue;

/// Show what accepted work took, by agent: first-pass rate, iterations, cost and lead time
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
    page.put(
        DIM,
        format!(
            "{:12} {:>8}  {:15} {:>10} {:>9} {:>12}",
            "agent", "accepted", "first pass", "iterations", "cost", "lead time"
        ),
    )
    .line("");
    stats.agents.iter().for_each(|each| row(page, &each.agent, &each.figures));
    let total = &stats.total;
    if stats.agents.len() > 1 {
        row(page, "all", total);
    }
    page.put(DIM, "Iterations and cost are means for an accepted spec; lead time is the median.").line("");
    if total.cost_unknown > 0 {
        page.put(DIM, format!("The cost of {} is unknown, and is left out.", text::count(total.cost_unknown, "spec")))
            .line("");
    }
    let most = stats.weekly.iter().max().copied().unwrap_or(0).max(1);
    let bar = |count: &usize| ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(count * 8).div_ceil(most)];
    page.line("")
        .put(PLAIN, format!("{:29}", "accepted each week"))
        .put(ACCENT, stats.weekly.iter().map(bar).collect::<String>());
    page.line(format!("  {} in the last 7 days", stats.weekly[stats::WEEKS - 1]));
    page.line(format!("{:29}{}", "false claims of done caught", total.false_claims));
    page.line(format!("{:29}{}", "loops stopped", total.loops_stopped));
}

fn row(page: &mut Page, name: &str, figures: &Figures) {
    let or_unknown =
        |figure: Option<String>| figure.unwrap_or(if figures.accepted == 0 { "-" } else { "unknown" }.into());
    let filled = (figures.first_pass_rate.unwrap_or(0.0) * 10.0).round() as usize;
    page.put(BOLD, format!("{:12} ", text::shorten(name, 12))).put(PLAIN, format!("{:>8}  ", figures.accepted));
    page.put(GOOD, "█".repeat(filled)).put(DIM, "░".repeat(10 - filled));
    page.line(format!(
        " {:>4} {:>10} {:>9} {:>12}",
        or_unknown(figures.first_pass_rate.map(|rate| format!("{:.0}%", rate * 100.0))),
        or_unknown(figures.mean_iterations.map(|mean| format!("{mean:.1}"))),
        or_unknown(figures.mean_usd.map(|usd| format!("${usd:.2}"))),
        or_unknown(
            figures
                .median_lead_seconds
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .map(text::duration)
        ),
    ));
}
