//! What an agent is told about its last iteration.

use serde::{Deserialize, Serialize};

/// Why an iteration fell short.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Feedback {
    pub cause: Cause,
    /// One line, with nothing in it that changes from one time to the next.
    pub summary: String,
    pub details: Vec<String>,
    pub agent_fault: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Scope,
    Conflict,
    NoChange,
    Setup,
    Checks,
    HeldOut,
    Review,
    Gate,
}

impl Feedback {
    pub fn new(cause: Cause, summary: impl Into<String>, details: Vec<String>) -> Self {
        Self { cause, summary: summary.into(), details, agent_fault: None }
    }
}
