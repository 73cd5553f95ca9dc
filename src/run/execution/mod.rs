//! Takes specs through their steps, and records how each ended.

pub mod admit;
pub mod attempt;
pub mod eligibility;
pub mod notify;
pub mod preview;
pub mod schedule;
pub mod settle;
