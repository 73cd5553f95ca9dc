//! A pure evaluator of loop definitions: states, transitions, allowed actors and guards.

mod actor;
mod definition;
mod evaluate;

pub use actor::Actor;
pub use definition::{Definition, Guard, Transition};
pub use evaluate::{Attempt, EventKind, Failure, Passage, Refusal};
