//! Says when an agent that has not ended by itself must be stopped.

use std::time::{Duration, Instant};

use super::fault::Fault;
use super::report::Report;
use crate::base::text;

/// What one session may use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub silence: Duration,
    pub tokens: u64,
    pub usd: f64,
    pub tool_calls: u32,
}

impl Limits {
    pub const NONE: Self = Self { silence: Duration::MAX, tokens: u64::MAX, usd: f64::MAX, tool_calls: u32::MAX };
}

pub(super) struct Watchdog {
    limits: Limits,
    pub heard_at: Instant,
    /// The tool calls that it had made when its cost was last within the limit.
    calls_within_cost: u32,
}

impl Watchdog {
    pub fn new(limits: Limits) -> Self {
        Self { limits, heard_at: Instant::now(), calls_within_cost: 0 }
    }

    /// The limit that it has passed, if any.
    pub fn fault(&mut self, report: &Report) -> Option<Fault> {
        let limits = self.limits;
        // A cost often comes just before the end of the turn, and work that is paid for should be finished.
        if report.usage.usd.is_none_or(|usd| usd <= limits.usd) {
            self.calls_within_cost = report.tool_calls;
        }
        if self.heard_at.elapsed() > limits.silence {
            Some(Fault::Other(format!("it was silent for {}", text::duration(limits.silence))))
        } else if report.usage.tokens.is_some_and(|tokens| tokens > limits.tokens) {
            Some(Fault::Spent("it reached its budget of tokens".into()))
        } else if report.tool_calls > self.calls_within_cost {
            Some(Fault::Spent("it reached its budget of dollars".into()))
        } else if report.tool_calls >= limits.tool_calls {
            Some(Fault::Spent("it reached its budget of model calls".into()))
        } else {
            None
        }
    }
}
