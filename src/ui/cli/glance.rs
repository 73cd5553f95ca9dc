//! No command: the queue at a glance, and the next thing to do.

use schemars::JsonSchema;
use serde::Serialize;

use super::console::ACCENT;
use super::{Context, scan};
use crate::base::error::{Exit, Result};
use crate::factory::Summary;
use crate::features::scan::next_step;
use crate::spec::Need;
use crate::store::queue::{Queue, State};

const ROWS_PER_STATE: usize = 5;

#[derive(Default, Serialize, JsonSchema)]
pub struct Output {
    inbox: usize,
    ready: usize,
    active: usize,
    review: usize,
    next: String,
}

pub fn run(context: &Context) -> Result<Exit> {
    let Ok(project) = context.project() else {
        let next = "`loop-factory demo` to see it work, `loop-factory prove` to judge your change, or `loop-factory init` to start here";
        context.console.result(&Output { next: next.into(), ..Output::default() }, |page| {
            page.line("there is no factory here").labelled(ACCENT, "next:", next);
        });
        return Ok(Exit::Done);
    };
    let queue = Queue::load_for(Need::Readiness, &project);
    let summaries: Vec<Summary<'_>> = queue.in_dispatch_order().map(|entry| Summary::of(entry, &queue)).collect();
    let count_in = |state| summaries.iter().filter(|summary| summary.state == state).count();
    let output = Output {
        inbox: count_in(State::Inbox),
        ready: summaries.iter().filter(|summary| summary.ready).count(),
        active: count_in(State::Active),
        review: count_in(State::Review),
        next: next_step(&project, &summaries),
    };
    scan::warn_of_unread(&queue, context);
    context.console.result(&output, |page| {
        scan::describe(page, &project, &summaries, ROWS_PER_STATE, scan::NONE_OPEN);
        page.labelled(ACCENT, "next:", &output.next);
    });
    Ok(Exit::Done)
}
