//! Budgets: how much may be spent, and meters of what has been.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::Usage;
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::text;
use crate::spec::Budget;
use crate::store::record::Share;

/// A budget with every figure filled in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Allowance {
    pub iterations: u32,
    pub minutes: f64,
    pub tokens: u64,
    pub usd: f64,
}

impl Allowance {
    pub const PER_SPEC: Self = Self { iterations: 5, minutes: 60.0, tokens: 5_000_000, usd: 20.0 };
    pub const PER_RUN: Self = Self { iterations: 500, minutes: 720.0, tokens: 50_000_000, usd: 200.0 };

    /// Takes, for each figure, the least that any of the budgets gives. Where none gives one, it stays.
    pub fn least_of(self, budgets: &[Budget]) -> Self {
        let iterations = budgets.iter().filter_map(|budget| budget.iterations).min();
        let minutes = budgets.iter().filter_map(|budget| Some(budget.minutes?.0)).reduce(f64::min);
        let tokens = budgets.iter().filter_map(|budget| budget.tokens).min();
        let usd = budgets.iter().filter_map(|budget| Some(budget.usd?.0)).reduce(f64::min);
        Self {
            iterations: iterations.map_or(self.iterations, Into::into),
            minutes: minutes.unwrap_or(self.minutes),
            tokens: tokens.map_or(self.tokens, Into::into),
            usd: usd.unwrap_or(self.usd),
        }
    }

    /// Lowers each figure to a ceiling, and never raises one.
    pub fn within(self, ceiling: Budget) -> Self {
        let cap = self.least_of(&[ceiling]);
        Self {
            iterations: self.iterations.min(cap.iterations),
            minutes: self.minutes.min(cap.minutes),
            tokens: self.tokens.min(cap.tokens),
            usd: self.usd.min(cap.usd),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Spent {
    pub iterations: u32,
    pub time: Duration,
    pub usage: Usage,
    pub shares: Vec<Share>,
    /// Counted since this command began, since no record holds it.
    pub model_calls: u32,
}

#[derive(Debug)]
struct Reading {
    spent: Spent,
    /// How many jobs are working. Time runs while any does; the steady clock leaves out a sleeping machine by itself.
    working: u32,
    since: Instant,
    /// What the sessions that are under way may still spend, and how many they are.
    set_aside: Funds,
    sessions: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Funds {
    pub tokens: u64,
    pub usd: f64,
}

/// What one session may spend. Sessions are charged at their ends, so until then no other may count on this.
#[derive(Debug)]
pub struct Ration {
    pub funds: Funds,
    /// It is less than the budgets have left, since other jobs need a part.
    pub is_cut: bool,
    total: Meter,
}

impl Drop for Ration {
    fn drop(&mut self) {
        let mut reading = self.total.read();
        reading.sessions -= 1;
        reading.set_aside.tokens -= self.funds.tokens;
        // So that no error of rounding is left behind.
        reading.set_aside.usd = if reading.sessions == 0 { 0.0 } else { reading.set_aside.usd - self.funds.usd };
    }
}

/// Whose budget a meter holds.
#[derive(Debug, Clone, Copy)]
enum Owner {
    OneJob,
    WholeRun,
}

/// What has been spent of one allowance. Its clones share one reading.
#[derive(Debug, Clone)]
pub struct Meter {
    allowance: Allowance,
    owner: Owner,
    /// How many jobs may draw on it at once.
    jobs: usize,
    reading: Arc<Mutex<Reading>>,
}

impl Meter {
    pub fn for_run(budget: Budget, jobs: usize) -> Self {
        Self { jobs, ..Self::new(Owner::WholeRun, Allowance::PER_RUN.least_of(&[budget]), Spent::default()) }
    }

    fn new(owner: Owner, allowance: Allowance, spent: Spent) -> Self {
        let reading = Reading { spent, working: 0, since: Instant::now(), set_aside: Funds::default(), sessions: 0 };
        Self { allowance, owner, jobs: 1, reading: Arc::new(Mutex::new(reading)) }
    }

    /// Brings the time up to date, and gives the reading.
    fn read(&self) -> MutexGuard<'_, Reading> {
        let mut reading = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        if reading.working > 0 {
            let elapsed = now - reading.since;
            reading.spent.time += elapsed;
        }
        reading.since = now;
        reading
    }

    fn spent(&self) -> Spent {
        self.read().spent.clone()
    }

    fn tokens_left(&self) -> u64 {
        self.allowance.tokens.saturating_sub(self.spent().usage.tokens.unwrap_or(0))
    }

    fn usd_left(&self) -> f64 {
        self.allowance.usd - self.spent().usage.usd.unwrap_or(0.0)
    }

    fn out_of_time(&self) -> Option<Error> {
        let limit = Duration::from_secs_f64(self.allowance.minutes * 60.0);
        (self.spent().time >= limit).then(|| self.exhausted(text::duration(limit), "minutes"))
    }

    fn out_of_funds(&self) -> Option<Error> {
        if self.tokens_left() == 0 {
            return Some(self.exhausted(format!("{} tokens", self.allowance.tokens), "tokens"));
        }
        if self.usd_left() <= 0.0 {
            return Some(self.exhausted(format!("${:.2}", self.allowance.usd), "usd"));
        }
        None
    }

    /// Why no further iteration may start.
    pub fn refusal(&self) -> Option<Error> {
        self.out_of_iterations(0).or_else(|| self.out_of_time()).or_else(|| self.out_of_funds())
    }

    fn out_of_iterations(&self, extra: u32) -> Option<Error> {
        let most = self.allowance.iterations.saturating_add(extra);
        (self.spent().iterations >= most).then(|| self.exhausted(text::count(most as usize, "iteration"), "iterations"))
    }

    fn exhausted(&self, amount: String, figure: &str) -> Error {
        let (code, whose, flag, unless) = match self.owner {
            Owner::OneJob => (Code::Budget, "its", "max", " unless the spec's `budget` is lower"),
            Owner::WholeRun => (Code::TotalBudget, "the whole run's", "total", ""),
        };
        Error::new(Exit::Budget, code, format!("{whose} budget of {amount} is spent"))
            .hint(format!("run it again to go on with a new budget, which `--{flag}-{figure}` sets{unless}"))
    }
}

/// The two meters that a job is charged to: its own, and the whole run's.
#[derive(Debug, Clone)]
pub struct Meters {
    own: Meter,
    total: Meter,
}

impl Meters {
    pub fn new(allowance: Allowance, spent: Spent, total: Meter) -> Self {
        Self { own: Meter::new(Owner::OneJob, allowance, spent), total }
    }

    fn both(&self) -> impl Iterator<Item = &Meter> {
        [&self.own, &self.total].into_iter()
    }

    /// What this job has spent.
    pub fn spent(&self) -> Spent {
        self.own.spent()
    }

    pub fn start_clock(&self) {
        for meter in self.both() {
            meter.read().working += 1;
        }
    }

    pub fn stop_clock(&self) {
        for meter in self.both() {
            meter.read().working -= 1;
        }
    }

    /// Does the work with the clock running.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        self.start_clock();
        let result = work();
        self.stop_clock();
        result
    }

    pub fn charge_iterations(&self, iterations: u32) {
        for meter in self.both() {
            meter.read().spent.iterations += iterations;
        }
    }

    /// Charges time that an earlier command spent on the same job.
    pub fn charge_time(&self, time: Duration) {
        self.own.read().spent.time += time;
    }

    /// Takes back an iteration that is to go on.
    pub fn reopen_iteration(&self) {
        for meter in self.both() {
            let spent = &mut meter.read().spent;
            spent.iterations = spent.iterations.saturating_sub(1);
        }
    }

    pub fn charge_session(&self, share: &Share, model_calls: u32) {
        for meter in self.both() {
            let spent = &mut meter.read().spent;
            spent.usage = spent.usage.plus(share.usage);
            share.clone().add_to(&mut spent.shares);
            spent.model_calls = spent.model_calls.saturating_add(model_calls);
        }
    }

    /// Sets aside an even part of the whole run's funds. `None` while other sessions have all that is left.
    pub fn ration(&self) -> Option<Ration> {
        let own = Funds { tokens: self.own.tokens_left(), usd: self.own.usd_left() };
        let Allowance { tokens, usd, .. } = self.total.allowance;
        let mut reading = self.total.read();
        let used = reading.spent.usage;
        let left =
            Funds { tokens: tokens.saturating_sub(used.tokens.unwrap_or(0)), usd: usd - used.usd.unwrap_or(0.0) };
        let free_tokens = left.tokens.saturating_sub(reading.set_aside.tokens);
        let free_usd = left.usd - reading.set_aside.usd;
        if free_tokens == 0 || free_usd <= 0.0 {
            return None;
        }
        let takers = self.total.jobs.saturating_sub(reading.sessions).max(1);
        let funds = Funds {
            tokens: own.tokens.min(free_tokens.div_ceil(takers as u64)),
            usd: own.usd.min(free_usd / takers as f64),
        };
        reading.sessions += 1;
        reading.set_aside.tokens += funds.tokens;
        reading.set_aside.usd += funds.usd;
        let is_cut = funds != Funds { tokens: own.tokens.min(left.tokens), usd: own.usd.min(left.usd) };
        Some(Ration { funds, is_cut, total: self.total.clone() })
    }

    pub fn out_of_time(&self) -> Option<Error> {
        self.both().find_map(Meter::out_of_time)
    }

    pub fn out_of_funds(&self) -> Option<Error> {
        self.both().find_map(Meter::out_of_funds)
    }

    /// Why no further iteration may start. The job has `extra` iterations beyond its allowance.
    pub fn refusal(&self, extra: u32) -> Option<Refusal> {
        let whoever_works = self.own.out_of_time().or_else(|| self.own.out_of_funds()).or_else(|| self.total.refusal());
        match (self.own.out_of_iterations(extra), whoever_works) {
            (Some(error), None) => Some(Refusal::OnlyIterations(error)),
            (Some(error), Some(_)) | (None, Some(error)) => Some(Refusal::Final(error)),
            (None, None) => None,
        }
    }
}

/// A budget that is spent.
#[derive(Debug)]
pub enum Refusal {
    /// The job's own iterations, and nothing else. An agent that takes over gets more.
    OnlyIterations(Error),
    Final(Error),
}
