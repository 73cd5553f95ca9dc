//! An archived spec is a standing promise. Drift is what has happened to its files since it was accepted.

mod compare;
mod lineage;
mod present;
mod promise;
mod recheck;
mod report;
mod why;

pub use compare::{Question, drift};
pub use recheck::recheck;
pub use report::{Drift, Drifted, RecheckStatus};
pub use why::{Why, why};
