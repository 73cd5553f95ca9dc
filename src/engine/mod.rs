//! A pure evaluator of loop definitions: states, transitions, allowed actors and guards.

mod actor;
mod definition;
mod evaluate;
mod guards;
mod validate;

pub use actor::Actor;
pub use definition::{Definition, Guard, Transition};
pub use evaluate::{ApprovedTransition, Attempt, EventKind, Failure, Refusal};
pub use guards::Circumstances;
pub use validate::misspelt_keys;
