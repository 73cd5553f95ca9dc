//! Budgets: how much may be spent, and a meter of what has been.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::Usage;
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::text;
use crate::spec::Budget;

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

    /// For each figure, the least that any of the budgets gives. Where none gives one, it stays.
    pub fn least_of(self, budgets: &[Budget]) -> Self {
        let each = budgets.iter();
        Self {
            iterations: each.clone().filter_map(|budget| budget.iterations).min().map_or(self.iterations, Into::into),
            minutes: each.clone().filter_map(|budget| Some(budget.minutes?.0)).reduce(f64::min).unwrap_or(self.minutes),
            tokens: each.clone().filter_map(|budget| budget.tokens).min().map_or(self.tokens, Into::into),
            usd: each.filter_map(|budget| Some(budget.usd?.0)).reduce(f64::min).unwrap_or(self.usd),
        }
    }

    /// Lowered to a ceiling, and never raised by one.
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

#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    pub iterations: u32,
    pub time: Duration,
    pub usage: Usage,
}

#[derive(Debug)]
struct Reading {
    spent: Spent,
    /// Time runs while any job works. The steady clock leaves out a sleeping machine by itself.
    working: u32,
    since: Instant,
}

#[derive(Debug, Clone)]
pub struct Meter {
    pub allowance: Allowance,
    is_total: bool,
    reading: Arc<Mutex<Reading>>,
}

impl Meter {
    pub fn for_spec(allowance: Allowance, spent: Spent) -> Self {
        let reading = Reading { spent, working: 0, since: Instant::now() };
        Self { allowance, is_total: false, reading: Arc::new(Mutex::new(reading)) }
    }

    pub fn for_run(budget: Budget) -> Self {
        Self { is_total: true, ..Self::for_spec(Allowance::PER_RUN.least_of(&[budget]), Spent::default()) }
    }

    fn read(&self) -> MutexGuard<'_, Reading> {
        let mut reading = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let since = std::mem::replace(&mut reading.since, Instant::now());
        if reading.working > 0 {
            let elapsed = reading.since - since;
            reading.spent.time += elapsed;
        }
        reading
    }

    pub fn spent(&self) -> Spent {
        self.read().spent
    }

    pub fn start_clock(&self) {
        self.read().working += 1;
    }

    pub fn stop_clock(&self) {
        self.read().working -= 1;
    }

    pub fn charge(&self, iterations: u32, usage: Usage) {
        let spent = &mut self.read().spent;
        (spent.iterations, spent.usage) = (spent.iterations + iterations, spent.usage.plus(usage));
    }

    pub fn tokens_left(&self) -> u64 {
        self.allowance.tokens.saturating_sub(self.spent().usage.tokens.unwrap_or(0))
    }

    pub fn usd_left(&self) -> f64 {
        self.allowance.usd - self.spent().usage.usd.unwrap_or(0.0)
    }

    pub fn out_of_time(&self) -> Option<Error> {
        let limit = Duration::from_secs_f64(self.allowance.minutes * 60.0);
        (self.spent().time >= limit).then(|| self.exhausted(text::duration(limit), "minutes"))
    }

    pub fn out_of_funds(&self) -> Option<Error> {
        let tokens = || self.exhausted(format!("{} tokens", self.allowance.tokens), "tokens");
        let usd = || self.exhausted(format!("${:.2}", self.allowance.usd), "usd");
        (self.tokens_left() == 0).then(tokens).or_else(|| (self.usd_left() <= 0.0).then(usd))
    }

    /// Why no further iteration may start.
    pub fn refusal(&self) -> Option<Error> {
        let iterations = self.allowance.iterations;
        let counted_out = || self.exhausted(text::count(iterations as usize, "iteration"), "iterations");
        (self.spent().iterations >= iterations)
            .then(counted_out)
            .or_else(|| self.out_of_time())
            .or_else(|| self.out_of_funds())
    }

    fn exhausted(&self, amount: String, figure: &str) -> Error {
        let (code, whose, flag) =
            if self.is_total { (Code::TotalBudget, "the whole run's", "total") } else { (Code::Budget, "its", "max") };
        Error::new(Exit::Budget, code, format!("{whose} budget of {amount} is spent"))
            .hint(format!("run it again to go on with a new budget, which `--{flag}-{figure}` sets"))
    }
}
