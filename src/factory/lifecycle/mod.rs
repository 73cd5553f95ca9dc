//! The life of a spec: its definition, and the guards that the definition leaves to this program.

mod definition;
mod dependencies;
mod guards;
mod readiness;
#[cfg(test)]
mod tests;

pub use definition::{Act, Caller, DEFINITION, FILE};
pub use dependencies::{UnmetDependency, lost_dependency};
pub use guards::{Checks, Facts, judge, needs_judgement, why_only_a_human};
pub use readiness::{blockers, blockers_if};
