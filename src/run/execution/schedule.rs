//! Takes specs in order, a few at a time, each after those that it depends on.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use super::batch::Batch;
use super::eligibility::Eligibility;
use super::notify::{self, Notice};
use super::redeliver::{self, Redelivery};
use super::selection::{self, Waiting};
use super::{admit, executor};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::factory::Factory;
use crate::host::{awake, signals};
use crate::run::planning::request::{RunRequest, Selection};
use crate::run::planning::stack;
use crate::run::status::progress::{Observer, Progress};
use crate::run::status::report::{RunReport, Runs};
use crate::run::status::workspaces;
use crate::run::steps::runner::Runner;
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::RunOutcome;

/// Holds the named specs to the registry before any process starts. The rest are held to it as they are admitted.
pub fn require_permitted(factory: &Factory, request: &RunRequest) -> Result<()> {
    if request.options.allowlist.is_none() {
        return Ok(());
    }
    for spec in selection::select(factory, &Queue::load(&factory.project), request)? {
        if spec.named {
            request.options.require_allowed(Some(&spec.entry.spec), factory)?;
        }
    }
    Ok(())
}

pub fn run(factory: &Factory, request: &RunRequest, observe: Observer<'_>) -> Result<Runs> {
    let queue = Queue::load(&factory.project);
    let waiting = selection::select(factory, &queue, request)?;
    let runner = Runner::open(factory, request.options.isolation, observe)?;
    let batch = Batch::open(&runner, request)?;
    if let (Some(fallback), Some(first)) = (&runner.environment.sandbox.fallback, waiting.front()) {
        observe(&first.entry.spec.id, Progress::Warning(&fallback.to_string()));
    }
    let in_order: Vec<SpecId> = waiting.iter().map(|spec| spec.entry.spec.id.clone()).collect();
    let _awake = awake::stay_awake();
    let mut runs = run_all(&batch, &queue, waiting);
    // They hold no work, and the next batch or `runs clean` tries again.
    let _ = workspaces::discard_spares(&factory.project);
    runs.runs.sort_by_cached_key(|run| in_order.iter().position(|id| *id == run.id));
    if !request.without_agent && runs.runs.iter().any(|run| run.run_id.is_some()) {
        notify::send(&runner.environment, Notice::Done(&runs));
    }
    Ok(runs)
}

/// Gives each spec a thread, unless only one may run at a time.
fn run_all(batch: &Batch<'_>, queue: &Queue, mut waiting: VecDeque<Waiting>) -> Runs {
    let only_one = batch.request.selection == Selection::Next;
    let jobs = if only_one { 1 } else { batch.request.jobs.get() };
    let mut runs = Runs::default();
    let mut running: Vec<Entry> = Vec::new();
    std::thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        while !waiting.is_empty() || !running.is_empty() {
            let next = if running.len() < jobs { selection::take_next(&mut waiting, &running) } else { None };
            let Some(next) = next else {
                let Ok((path, report)) = finished.recv() else { return };
                running.retain(|entry| entry.path != path);
                if let Some(report) = report {
                    conclude(batch, report, &mut runs);
                }
                if only_one && runs.runs.iter().any(|run| run.outcome != RunOutcome::Skipped) {
                    waiting.clear();
                }
                continue;
            };
            if let Some(report) = reason_to_hold(batch, &next, &running, &runs) {
                if next.named || next.entry.state != State::Review {
                    conclude(batch, report, &mut runs);
                }
                continue;
            }
            running.push(next.entry.clone());
            let sender = sender.clone();
            let work = move || {
                let report = even_on_panic(&next.entry.spec.id, || run_one(batch, &next, queue));
                let _ = sender.send((next.entry.path, report));
            };
            if jobs == 1 {
                work();
            } else {
                scope.spawn(work);
            }
        }
    });
    runs
}

/// Turns a panic into a report, since the scheduler waits to hear from every worker.
fn even_on_panic(id: &SpecId, work: impl FnOnce() -> Option<RunReport>) -> Option<RunReport> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let fault = Error::failed(Code::Internal, "its run met a fault in loop-factory, which is printed above");
        Some(RunReport::not_started(id, fault.hint(format!("report that, and run `{}` to go on", id.command("run")))))
    })
}

/// `None` for a spec that nobody named, and that has nothing to run.
fn run_one(batch: &Batch<'_>, spec: &Waiting, queue: &Queue) -> Option<RunReport> {
    let id = &spec.entry.spec.id;
    match take_to_its_end(batch, spec, queue) {
        Ok(report) => {
            redeliver::end(batch, &report);
            Some(report)
        }
        Err(why) if why.code == Code::Claimed => Some(RunReport::skipped(id, why)),
        Err(why) if spec.named => Some(RunReport::not_started(id, why)),
        Err(why) if why.code == Code::Settled => None,
        Err(why) if why.exit == Exit::Refused || spec.entry.require_valid().is_err() => {
            Some(RunReport::skipped(id, why))
        }
        Err(why) => Some(RunReport::not_started(id, why)),
    }
}

/// Fails if the spec could not be started.
fn take_to_its_end(batch: &Batch<'_>, spec: &Waiting, queue: &Queue) -> Result<RunReport> {
    let id = &spec.entry.spec.id;
    let named = match redeliver::resume(batch, id)? {
        Redelivery::Ended(report) => return Ok(*report),
        Redelivery::PublishAgain => true,
        Redelivery::Nothing => {
            // What it waits for may have changed since the queue was read; anything else is known already.
            if spec.after.is_empty() {
                Eligibility::of(batch).check(&spec.entry, queue, spec.named)?;
            }
            spec.named
        }
    };
    let admitted = admit::admit(batch, id, named)?;
    redeliver::begin(batch, id)?;
    Ok(executor::execute(batch, admitted))
}

/// The report of a spec that must not start now, whatever its own state.
fn reason_to_hold(batch: &Batch<'_>, spec: &Waiting, running: &[Entry], runs: &Runs) -> Option<RunReport> {
    let id = &spec.entry.spec.id;
    if let Some(stopper) = runs.runs.iter().find(|run| run.stops_the_rest) {
        let why = format!("the run stopped at {}: {}", stopper.id, stopper.outcome);
        return Some(RunReport::skipped(id, Error::refused(Code::Stopped, why).hint(&stopper.hint)));
    }
    if let Some(why) = signals::check().err().or_else(|| batch.total.refusal()) {
        return Some(RunReport::not_started(id, why));
    }
    if spec.named || spec.entry.state != State::Inbox {
        return None;
    }
    over_review_limit(batch.runner.factory, id, running).map(|why| RunReport::skipped(id, why))
}

/// The refusal of a spec that would put more work before a person than the settings allow.
fn over_review_limit(factory: &Factory, id: &SpecId, running: &[Entry]) -> Option<Error> {
    let limit = factory.settings.review_limit?;
    let queue = Queue::load(&factory.project);
    let is_coming = |entry: &Entry| running.iter().any(|other| other.spec.id == entry.spec.id);
    let mut for_review: Vec<&Entry> =
        queue.open().iter().filter(|entry| entry.state == State::Review || is_coming(entry)).collect();
    let before = stack::stacks_among(&for_review, &queue);
    for_review.push(queue.open_entry(id.as_str())?);
    if stack::stacks_among(&for_review, &queue) <= limit.get().max(before) {
        return None;
    }
    let why = format!("the limit on work waiting in review is {limit}");
    Some(Error::refused(Code::ReviewLimit, why).hint("accept or reject what is in review"))
}

fn conclude(batch: &Batch<'_>, report: RunReport, runs: &mut Runs) {
    (batch.runner.observe)(&report.id, Progress::Ended(&report));
    if report.needs_a_person() && report.run_id.is_some() && !batch.request.without_agent {
        notify::send(&batch.runner.environment, Notice::NeedsHuman(&report));
    }
    runs.runs.push(report);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Spec;

    #[test]
    fn a_worker_that_panics_still_reports_to_the_scheduler() {
        let id = Spec::parse("", "a").id;
        let worker = std::thread::spawn(move || even_on_panic(&id, || panic!("a fault")));
        let report = worker.join().unwrap().unwrap();
        assert_eq!((report.id.as_str(), report.outcome, report.exit), ("a", RunOutcome::Error, Exit::Failed));
    }
}
