//! Work that uses the sandbox or leads to a run, and is not itself the run of a spec.

pub mod agent_job;
pub mod approve;
pub mod check_trial;
pub mod consultation;
pub mod known_failures;
pub mod prove;
pub mod quick;
pub mod rehearse;
pub mod review;
pub mod tell;
pub mod trial;
pub mod verify;

mod head_checks;
mod leased_job;
mod proposed_specs;
