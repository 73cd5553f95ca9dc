//! No command: the queue at a glance, and the next thing to do.

use serde_json::json;

use super::console::ACCENT;
use super::{Context, scan};
use crate::base::error::{Exit, Result};
use crate::factory::Summary;
use crate::spec::Need;
use crate::store::queue::{Queue, State};

const ROWS_PER_STATE: usize = 5;

pub fn run(context: &Context) -> Result<Exit> {
    let queue = context.project().ok().map(|project| Queue::load_for(Need::Readiness, &project));
    let summaries: Vec<Summary<'_>> =
        queue.iter().flat_map(|queue| queue.in_dispatch_order().map(move |entry| Summary::of(entry, queue))).collect();
    let next = match queue {
        Some(_) => scan::next_step(&summaries),
        None => "`loop-factory demo` to see it work, or `loop-factory init` to start here".into(),
    };
    let [inbox, active, review] =
        State::OPEN.map(|state| summaries.iter().filter(|summary| summary.state == state).count());
    let ready = summaries.iter().filter(|summary| summary.ready).count();
    let counts = json!({"inbox": inbox, "ready": ready, "active": active, "review": review, "next": next});
    queue.iter().for_each(|queue| scan::warn_of_unread(queue, context));
    context.console.result(&counts, |page| {
        match queue {
            Some(_) => scan::describe(page, &summaries, ROWS_PER_STATE),
            None => _ = page.line("there is no factory here"),
        }
        page.labelled(ACCENT, "next:", &next);
    });
    Ok(Exit::Done)
}
