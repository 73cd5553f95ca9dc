//! The steps of a run. Each takes what it uses, and returns what it found.

pub mod baseline;
pub mod call_agent;
pub mod context;
pub mod gates;
pub mod implement;
pub mod judge;
pub mod review;
