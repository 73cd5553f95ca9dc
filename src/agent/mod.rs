//! The coding agents that the factory can drive: their command lines, their logins, and what they report.
//!
//! A built-in agent is a folder of data in `adapters/`, a file here that implements `Driver`, and an entry in
//! `BuiltIn::ALL`. Everything else reads its `Facts` and its `Event`s, which are the same for all agents.

mod assignment;
mod built_in;
mod claude;
mod codex;
mod configured;
mod driver;
mod event;
mod facts;
mod fault;
mod lenient;
mod login;
mod opinion;
mod report;
mod session;
mod steps;
mod transcript;
mod usage;

pub use assignment::{Assignment, SCHEMA_FILE, Task, verdict_schema};
pub use built_in::BuiltIn;
pub use configured::Agent;
pub use event::{Activity, Event};
pub use facts::TOOL_KINDS;
pub use fault::Fault;
pub use login::BorrowedLogin;
pub use opinion::{CriterionOpinion, Opinion, Route, Thresholds};
pub use report::Report;
pub use session::Session;
pub use transcript::Transcript;
pub use usage::Usage;
