//! Work that uses the sandbox, and is not a run of a spec.

pub mod agent_job;
pub mod quick;
pub mod rehearse;
pub mod trial;
