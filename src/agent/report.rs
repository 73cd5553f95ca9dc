//! The sum of an agent's events.

use jiff::Timestamp;

use super::event::{Activity, Event};
use super::fault::Fault;
use super::usage::Usage;

/// What the stream has said so far.
#[derive(Debug, Default)]
pub struct Report {
    pub usage: Usage,
    pub tool_calls: u32,
    pub fault: Option<Fault>,
    /// The agent has given its result, or has nothing left to gain by running.
    pub finished: bool,
    /// Its last words, or its structured output.
    pub answer: String,
    pub(super) has_events: bool,
    /// The message whose tokens were counted last.
    last_message: Option<String>,
    limit_resets: Option<Timestamp>,
}

impl Report {
    pub(super) fn record(&mut self, event: &Event) {
        self.has_events = true;
        match event {
            Event::Activity(Activity::Tool { .. }) => self.tool_calls += 1,
            Event::Activity(_) | Event::Step(_) => {}
            Event::Tokens { message, count } => {
                if message.is_none() || *message != self.last_message {
                    self.last_message.clone_from(message);
                    self.usage.tokens = Some(self.usage.tokens.unwrap_or(0).saturating_add(*count));
                }
            }
            Event::Total(usage) => self.usage = *usage,
            Event::Answer(answer) => self.answer.clone_from(answer),
            Event::LimitResets(time) => self.limit_resets = *time,
            Event::Finished => self.finished = true,
            Event::Failed(fault) => {
                let mut fault = fault.clone();
                if let Fault::Limited { until, .. } = &mut fault {
                    *until = self.limit_resets.or(*until);
                }
                self.fault = Some(fault);
                self.finished = true;
            }
        }
    }
}
