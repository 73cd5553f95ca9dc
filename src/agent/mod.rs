//! The coding agents that the factory can drive: their command lines, and what they report.

mod assignment;
mod claude;
mod codex;
mod configured;
mod event;
mod fault;
mod login;
mod opinion;
mod report;
mod session;
mod steps;
mod usage;

pub use assignment::{Assignment, SCHEMA_FILE, Task, verdict_schema};
pub use configured::Agent;
pub use event::Activity;
pub use fault::Fault;
pub use opinion::{CriterionOpinion, Opinion, Route, Thresholds};
pub use report::Report;
pub use session::Session;
pub use steps::Steps;
pub use usage::Usage;
