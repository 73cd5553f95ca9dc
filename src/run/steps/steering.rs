//! Follows what people tell a spec's agent while it works.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::context::RunContext;
use crate::base::error::Result;
use crate::base::text;
use crate::factory::prompt;
use crate::store::record::Trace;

/// How often the trace is read while an agent works.
const POLL: Duration = Duration::from_millis(200);

pub struct Steering<'a> {
    context: &'a RunContext<'a>,
    /// The id of the latest message that an agent was given.
    heard: RefCell<Option<String>>,
    looked_at: Cell<Instant>,
}

impl<'a> Steering<'a> {
    pub fn new(context: &'a RunContext<'a>, heard: Option<String>) -> Self {
        Self { context, heard: RefCell::new(heard), looked_at: Cell::new(Instant::now()) }
    }

    pub fn into_heard(self) -> Option<String> {
        self.heard.into_inner()
    }

    /// A trace that cannot be read has no news; the run's end reports it.
    pub fn has_news(&self) -> bool {
        self.looked_at.set(Instant::now());
        self.trace().is_ok_and(|trace| trace.has_message_after(self.heard.borrow().as_deref()))
    }

    /// The same, for a caller that asks all the time.
    pub fn poll(&self) -> bool {
        self.looked_at.get().elapsed() >= POLL && self.has_news()
    }

    /// The prompt with all the messages so far, which count as heard from now on.
    pub fn add_to(&self, prompt: &str, is_interrupted: bool) -> Result<String> {
        let trace = self.trace()?;
        let events = trace.messages();
        let heard = self.heard.replace(events.last().map(|event| event.id.clone()));
        let first_new = events.iter().position(|event| Some(&event.id) == heard.as_ref()).map_or(0, |place| place + 1);
        let messages: Vec<&str> = events.iter().map(|event| event.message.as_deref().unwrap_or_default()).collect();
        for message in &messages[first_new..] {
            self.context.progress.feedback(&format!("told: {}", text::one_line(message)));
        }
        prompt::with_messages(prompt, &messages, is_interrupted)
    }

    fn trace(&self) -> Result<Trace> {
        Ok(Trace::read(&self.context.environment.project, &self.context.id)?)
    }
}
