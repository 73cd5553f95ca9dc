//! What a run is asked to do, and what it may spend. Nothing here starts a process.

pub mod allowlist;
pub mod budget;
pub mod new_work;
pub mod plan;
pub mod request;
pub mod stack;
pub mod steps;
