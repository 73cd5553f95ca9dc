//! Takes specs through their steps, and records how each ended.

mod admit;
mod batch;
mod eligibility;
mod executor;
mod finish;
mod machine;
mod notify;
pub mod preview;
mod redeliver;
mod redirect;
mod restart;
pub mod schedule;
mod selection;
mod settle;
