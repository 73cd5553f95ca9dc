//! Helps a decoder to make the breaker's steps out of tool calls and their results.

use std::collections::HashMap;

use serde_json::Value;

use crate::breaker::Step;

/// Calls that never get a result must not fill memory.
const MAX_PENDING: usize = 64;

#[derive(Debug)]
pub struct Call {
    pub tool: String,
    pub args: Value,
    /// The model's message that asked for it, if that is known.
    pub message: Option<String>,
}

impl Call {
    /// The step that it makes with the tool's output, which is the error if it failed.
    pub fn ended(self, output: String, failed: bool) -> Step {
        let mut step = Step { tool: self.tool, args: self.args, message: self.message, ..Step::default() };
        if failed {
            step.error = Some(output);
        } else {
            step.result = Some(output);
        }
        step
    }
}

/// The calls that await their results, by ids of any JSON type.
#[derive(Debug)]
pub struct PendingCalls<C = Call>(HashMap<String, C>);

impl<C> Default for PendingCalls<C> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<C> PendingCalls<C> {
    pub fn add(&mut self, id: &Value, call: C) {
        if self.0.len() >= MAX_PENDING {
            self.0.clear();
        }
        self.0.insert(id.to_string(), call);
    }

    pub fn take(&mut self, id: &Value) -> Option<C> {
        self.0.remove(&id.to_string())
    }
}

/// Numbers the messages of an agent that does not name them.
#[derive(Debug, Default)]
pub struct Messages {
    number: u64,
}

impl Messages {
    /// Notes something after which a call may be of another message, such as a result.
    pub fn part(&mut self) {
        self.number += 1;
    }

    pub fn current(&self) -> Option<String> {
        Some(self.number.to_string())
    }
}
