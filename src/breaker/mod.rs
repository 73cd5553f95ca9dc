//! The loop breaker: tells a stuck agent from a working one, step by step.

mod attempt;
mod bounded;
mod check;
mod detector;
mod digest;
mod history;
mod keys;
mod kind;
mod normalise;
mod report;
mod request;
mod step;
mod tuning;
mod undo;
mod verdict;

pub use check::{Mode, Ruling};
pub use detector::{Detector, Knowledge, Limits};
pub use history::{Caller, History};
pub use report::{Status, Week, WeeksLoop};
pub use request::Request;
pub use step::Step;
pub use tuning::{Conversations, Tuning};
pub use verdict::{Loop, Rule};
