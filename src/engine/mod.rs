//! A pure evaluator of loop definitions: states, transitions, allowed actors and guards.

mod actor;
mod definition;
mod evaluate;
mod event_kind;
mod failure;
mod guard;
mod judge;
mod parse;
mod validate;

pub use actor::Actor;
pub use definition::{Definition, Transition};
pub use evaluate::{ApprovedTransition, Attempt, Refusal};
pub use event_kind::EventKind;
pub use failure::Failure;
pub use guard::Guard;
pub use judge::Circumstances;
pub use validate::misspelt_keys;
