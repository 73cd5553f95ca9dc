//! The coding agents that the factory can drive: their command lines, their logins, and what they report.
//!
//! A built-in agent is a folder of data in `adapters/`. One that does not speak the Agent Client Protocol also has a
//! file here that implements `Driver`. Everything else reads its `Facts` and its `Event`s, which are the same for all.

mod acp;
mod answer;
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
mod peer;
mod report;
mod session;
mod steps;
mod transcript;
mod usage;
mod watchdog;

pub use answer::last_object;
pub use assignment::{Assignment, SCHEMA_FILE, Task};
pub use built_in::BuiltIn;
pub use configured::Agent;
pub use event::{Activity, Event};
pub use facts::TOOL_KINDS;
pub use fault::Fault;
pub use login::{BorrowedLogin, Obstacle, Terms};
pub use opinion::{CriterionOpinion, Opinion, Route, Thresholds};
pub use report::Report;
pub use session::Session;
pub use transcript::Transcript;
pub use usage::{Figure, Usage};
pub use watchdog::Limits;
