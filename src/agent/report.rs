//! The sum of an agent's stream.

use jiff::Timestamp;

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
    pub(super) last_message: String,
    pub(super) limit_resets: Option<Timestamp>,
}
