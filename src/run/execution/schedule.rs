//! Takes specs in order, a few at a time, each after those that it depends on.

use std::collections::{HashSet, VecDeque};
use std::sync::mpsc;

use super::notify;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::paths::ProjectPath;
use crate::factory::Factory;
use crate::host::{awake, signals};
use crate::run::planning::budget::Meter;
use crate::run::planning::stack;
use crate::run::publishing::deliver::Publisher;
use crate::run::{Observer, Progress, RunReport, RunRequest, Runner, Runs, Selection};
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::RunOutcome;

pub struct Waiting {
    pub entry: Entry,
    /// Asked for by name, so passing it over is a refusal.
    pub named: bool,
    /// The paths of the open specs that it depends on.
    pub after: Vec<ProjectPath>,
}

/// The specs that an order is about, in dispatch order.
pub fn select(factory: &Factory, queue: &Queue, request: &RunRequest) -> Result<VecDeque<Waiting>> {
    let names = if let Selection::Named(names) = &request.selection { names.as_slice() } else { &[] };
    let named: Vec<Entry> = names.iter().map(|name| queue.resolve(name, &factory.cwd)).collect::<Result<_>>()?;
    let mut chosen: HashSet<&str> = HashSet::new();
    let mut selected = VecDeque::new();
    for entry in queue.in_dispatch_order().chain(named.iter().filter(|entry| entry.state == State::Archive)) {
        let after: Vec<ProjectPath> = entry
            .spec
            .depends_on
            .iter()
            .filter_map(|name| queue.open_entry(name))
            .map(|entry| entry.path.clone())
            .collect();
        let is_named = named.iter().any(|other| other.path == entry.path);
        let is_above =
            request.rebase && entry.state.is_under_way() && after.iter().any(|path| chosen.contains(path.as_str()));
        if (named.is_empty() || is_named || is_above) && chosen.insert(&entry.path) {
            selected.push_back(Waiting { entry: entry.clone(), named: is_named, after });
        }
    }
    Ok(selected)
}

/// For the specs that were named, before any process starts. The rest are held to it as they are admitted.
pub fn require_permitted(factory: &Factory, request: &RunRequest) -> Result<()> {
    let Some(allowlist) = &request.options.allowlist else { return Ok(()) };
    let selected = select(factory, &Queue::load(&factory.project), request)?;
    selected
        .iter()
        .filter(|spec| spec.named)
        .try_for_each(|spec| allowlist.require(&spec.entry.spec, factory, &request.options))
}

pub fn run(factory: &Factory, request: &RunRequest, observe: Observer<'_>) -> Result<Runs> {
    let queue = Queue::load(&factory.project);
    let mut waiting = select(factory, &queue, request)?;
    let mut runner = Runner::open(factory, request.options.isolation, observe)?;
    runner.head()?;
    runner.publisher =
        request.options.delivery.as_ref().map(|delivery| Publisher::open(&runner, request, delivery)).transpose()?;
    request
        .options
        .agent
        .iter()
        .chain(&request.options.reviewer)
        .try_for_each(|agent| agent.resolve(&factory.settings)?.require_installed())?;
    request.options.holdout.as_deref().map(crate::host::fs::canonical).transpose()?;
    let places: Vec<SpecId> = waiting.iter().map(|spec| spec.entry.spec.id.clone()).collect();
    let _awake = awake::stay_awake();
    let total = Meter::for_run(request.total);
    let jobs = if request.selection == Selection::Next { 1 } else { request.jobs.get() };

    let mut runs = Runs::default();
    let mut running: Vec<Entry> = Vec::new();
    std::thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        while !waiting.is_empty() || !running.is_empty() {
            let Some(next) = take_next(&mut waiting, &running, jobs) else {
                let Ok((path, report)) = finished.recv() else { return };
                running.retain(|entry| entry.path != path);
                runner.conclude(report, request, &mut runs);
                if request.selection == Selection::Next
                    && runs.runs.iter().any(|run| run.outcome != RunOutcome::Skipped)
                {
                    waiting.clear();
                }
                continue;
            };
            if let Some(report) = runner.reason_to_hold(&next, &running, &runs, &total) {
                runner.conclude(
                    Some(report).filter(|_| next.named || next.entry.state != State::Review),
                    request,
                    &mut runs,
                );
                continue;
            }
            running.push(next.entry.clone());
            let (sender, runner, total, queue) = (sender.clone(), &runner, &total, &queue);
            let work = move || _ = sender.send((next.entry.path.clone(), runner.take(&next, queue, request, total)));
            if jobs == 1 { work() } else { _ = scope.spawn(work) }
        }
    });
    runs.runs.sort_by_cached_key(|run| places.iter().position(|id| *id == run.id));
    if !request.without_agent && runs.runs.iter().any(|run| run.run_id.is_some()) {
        notify::send(&runner.environment, "done", None, &runs.summary());
    }
    Ok(runs)
}

/// The first spec that waits for none still to come. A cycle is left for admission to refuse.
fn take_next(waiting: &mut VecDeque<Waiting>, running: &[Entry], jobs: usize) -> Option<Waiting> {
    let mut unfinished: HashSet<&str> = running.iter().map(|entry| entry.path.as_str()).collect();
    let place = waiting.iter().take_while(|_| running.len() < jobs).position(|spec| {
        let is_free = spec.after.iter().all(|path| !unfinished.contains(path.as_str()));
        unfinished.insert(&spec.entry.path);
        is_free
    })?;
    waiting.remove(place)
}

impl<'r> Runner<'r> {
    /// `None` for a spec that nobody named, and that has nothing to run.
    fn take(&'r self, spec: &Waiting, queue: &Queue, request: &RunRequest, total: &Meter) -> Option<RunReport> {
        let id = &spec.entry.spec.id;
        // What it waits for may have changed since the queue was read; anything else is known already.
        let known = if spec.after.is_empty() {
            self.eligibility(request).check(&spec.entry, queue, spec.named)
        } else {
            Ok(())
        };
        match known.and_then(|()| self.admit(id, spec.named, request, total)) {
            Ok(attempt) => Some(attempt.run_to_its_end(request.options.accept)),
            Err(why) if why.code == Code::Claimed => Some(RunReport::skipped(id, why)),
            Err(why) if spec.named => Some(RunReport::not_started(id, why)),
            Err(why) if why.code == Code::Settled => None,
            Err(why) if why.exit == Exit::Refused || spec.entry.require_valid().is_err() => {
                Some(RunReport::skipped(id, why))
            }
            Err(why) => Some(RunReport::not_started(id, why)),
        }
    }

    fn reason_to_hold(&self, spec: &Waiting, running: &[Entry], runs: &Runs, total: &Meter) -> Option<RunReport> {
        let id = &spec.entry.spec.id;
        if let Some(stopper) = runs.runs.iter().find(|run| run.stops_the_rest) {
            let why = format!("the run stopped at {}: {}", stopper.id, stopper.outcome);
            return Some(RunReport::skipped(id, Error::refused(Code::Stopped, why).hint(&stopper.hint)));
        }
        if let Some(why) = signals::check().err().or_else(|| total.refusal()) {
            return Some(RunReport::not_started(id, why));
        }
        let limit = self.factory.settings.review_limit.filter(|_| spec.entry.state == State::Inbox && !spec.named)?;
        let queue = Queue::load(&self.factory.project);
        let is_coming = |entry: &Entry| running.iter().any(|other| other.spec.id == entry.spec.id);
        let mut waiting: Vec<&Entry> =
            queue.open().iter().filter(|entry| entry.state == State::Review || is_coming(entry)).collect();
        let before = stack::stacks_among(&waiting, &queue);
        waiting.push(queue.open_entry(id.as_str())?);
        let why = Error::refused(Code::ReviewLimit, format!("the limit on work waiting in review is {limit}"));
        (stack::stacks_among(&waiting, &queue) > limit.get().max(before))
            .then(|| RunReport::skipped(id, why.hint("accept or reject what is in review")))
    }

    fn conclude(&self, report: Option<RunReport>, request: &RunRequest, runs: &mut Runs) {
        let Some(report) = report else { return };
        (self.observe)(&report.id, Progress::Ended(&report));
        if report.needs_a_person() && report.run_id.is_some() && !request.without_agent {
            notify::send(
                &self.environment,
                "needs-human",
                Some(&report.id),
                &format!("{}: {}: {}", report.id, report.outcome, report.reason),
            );
        }
        runs.runs.push(report);
    }
}
