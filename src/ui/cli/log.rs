//! `log` prints a spec's trace.

use super::Context;
use super::console::{BAD, BOLD, DIM, PLAIN, Page, WARN};
use super::flags::SpecName;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::engine::EventKind;
use crate::factory::Summary;
use crate::run;
use crate::store::queue::Queue;
use crate::store::record::{Event, Trace};

/// Show a spec's trace: every act, allowed or refused, and who tried it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory log add-login")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let queue = Queue::load(&context.project()?);
    let entry = queue.resolve(&args.spec.name, &context.cwd)?;
    let trace = Trace::read(&queue.project, &entry.spec.id)?;
    context.console.result(&trace.events, |page| {
        if trace.events.is_empty() {
            page.line(format!("nothing is recorded for {} yet", entry.spec.id));
        }
        for event in trace.events.iter().filter(|event| event.kind != EventKind::Completed) {
            describe(page, event);
        }
    });
    context.console.findings(&trace.findings);
    context.console.next(run::next_step(&queue.project, &Summary::of(&entry, &queue)));
    Ok(Exit::Done)
}

pub fn describe(page: &mut Page, event: &Event) {
    let time = event.at.split('.').next().unwrap_or_default().replace('T', " ");
    page.put(DIM, format!("{time}Z  {:10}  ", event.actor)).put(BOLD, format!("{:8}", event.signal));
    if let (Some(from), Some(to)) = (&event.from, &event.to) {
        page.put(PLAIN, format!("  {from} -> {to}"));
    }
    if let Some(guard) = &event.guard {
        let verb = if event.kind == EventKind::Blocked { "refused" } else { "warned" };
        page.put(BAD, format!("  {verb} [{guard}]"));
    }
    if let Some(guard) = &event.waived {
        page.put(WARN, format!("  waived [{guard}]"));
    }
    for words in [&event.message, &event.reason].into_iter().flatten() {
        page.put(PLAIN, format!("  {}", text::one_line(words)));
    }
    page.line("");
}
