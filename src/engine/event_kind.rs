//! The kinds of event in the life of a loop, by the names that records hold.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum EventKind {
    #[serde(rename = "loop.started")]
    Started,
    #[serde(rename = "loop.transition.requested")]
    Requested,
    #[serde(rename = "loop.suspended")]
    Suspended,
    #[serde(rename = "loop.resumed")]
    Resumed,
    #[serde(rename = "loop.cancelled")]
    Cancelled,
    #[serde(rename = "loop.transition.executed")]
    Executed,
    #[serde(rename = "loop.transition.blocked")]
    Blocked,
    #[serde(rename = "loop.guard.failed")]
    GuardFailed,
    /// Something happened that is no transition: checks ran, or the file was moved by hand.
    #[serde(rename = "loop.signal.received")]
    Signal,
    #[serde(rename = "loop.completed")]
    Completed,
    #[serde(rename = "loop.failed")]
    Failed,
    /// Written by a later version.
    #[serde(other, rename = "unknown")]
    Unknown,
}
