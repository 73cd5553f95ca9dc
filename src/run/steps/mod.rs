//! The steps of a run. Each takes what it uses, and returns what it found.
//!
//! A step works in sandboxed checkouts, and may make git objects. It moves no branch and writes no record.

pub mod baseline;
mod brake;
pub mod call_agent;
pub mod catch_up;
pub mod check_site;
pub mod checks;
pub mod context;
pub mod gates;
pub mod implement;
pub mod judge;
pub mod known_results;
pub mod lending;
pub mod linting;
pub mod message_check;
mod overruling;
pub mod probe_site;
pub mod review;
pub mod runner;
pub mod steering;
