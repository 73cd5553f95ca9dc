//! A run takes a rejection, an amendment or a late message that came while it worked, and goes on with what is left of its budget.

use super::admit::{self, Assignment, RunRecords};
use super::batch::Batch;
use crate::base::error::Result;
use crate::factory::Request;
use crate::factory::lifecycle::{Act, Checks};
use crate::run::steps::context::RunContext;
use crate::store::queue::State;

/// Plans the run anew, from its first agent. `None` unless its spec was rejected or amended since it was planned,
/// or its agent was told something after its last turn.
pub fn redirect(
    batch: &Batch<'_>,
    context: &RunContext<'_>,
    earlier: &Assignment,
    records: &mut RunRecords,
) -> Result<Option<Assignment>> {
    let runner = batch.runner;
    let locked_queue = runner.unattended.locked_queue()?;
    let _guard = context.lease.guard()?;
    let mut locked_spec = locked_queue.locked_spec(context.id.as_str())?;
    let overruled = earlier.mandate.overruled_in(&locked_spec.trace);
    let has_new_orders = match &overruled {
        Some(overruled) => overruled.redirects(),
        None => locked_spec.trace.has_message_after(records.journal.heard.as_deref()),
    };
    if !has_new_orders || locked_spec.entry.state != State::Active {
        return Ok(None);
    }
    let request = Request::default();
    let approved = locked_spec.decide(Act::Dispatch, &request, Checks::NotYetRun)?;
    let mut plan = admit::compile(batch, &locked_spec.entry, &earlier.options)?;
    plan.first_tests = earlier.plan.first_tests.clone();

    let mut journal = records.journal.clone();
    journal.turn_to_new_orders();
    // A message costs no iteration, so the last one goes on.
    if overruled.is_none() && journal.record.iterations > 0 {
        journal.record.iterations -= 1;
        journal.feedback = None;
        context.meters.reopen_iteration();
    }
    journal.record.candidate.tests_first = plan.first_tests.stage(journal.record.candidate.tests_first);
    *records = admit::begin_records(journal, &plan, &earlier.options, &runner.environment)?;
    runner.store.write(&records.journal)?;
    admit::trace_admission(&mut locked_spec, &approved, &request, records)?;
    if let Some(overruled) = overruled {
        context.progress.feedback(&overruled.error(&context.id).message);
    }
    Ok(Some(Assignment::of(plan, earlier.options.clone(), &locked_spec)))
}
