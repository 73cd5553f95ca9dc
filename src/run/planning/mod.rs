//! What a run is asked to do, and what it may spend. Nothing here starts a process.

pub mod agent_ref;
pub mod allowlist;
pub mod budget;
pub mod first_tests;
pub mod held_out;
pub mod job_rules;
pub mod new_work;
pub mod options;
pub mod plan;
pub mod request;
pub mod stack;
pub mod staffing;
pub mod steps;
