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
}

impl Call {
    /// The step that it makes with the tool's output, which is the error if it failed.
    pub fn ended(self, output: String, failed: bool) -> Step {
        let mut step = Step { tool: self.tool, args: self.args, ..Step::default() };
        if failed {
            step.error = Some(output);
        } else {
            step.result = Some(output);
        }
        step
    }
}

/// The calls that await their results, by ids of any JSON type.
#[derive(Debug, Default)]
pub struct PendingCalls(HashMap<String, Call>);

impl PendingCalls {
    pub fn add(&mut self, id: &Value, call: Call) {
        if self.0.len() >= MAX_PENDING {
            self.0.clear();
        }
        self.0.insert(id.to_string(), call);
    }

    pub fn take(&mut self, id: &Value) -> Option<Call> {
        self.0.remove(&id.to_string())
    }
}
