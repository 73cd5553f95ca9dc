//! Probes: small faults that are put into a change on purpose, to see whether a test notices.
//!
//! This decides what to break, and how. The judge runs the tests on each. docs/probes.md has the rules.

mod faults;
mod hunks;
mod passed_over;
mod plan;
mod probe;
mod source;
#[cfg(test)]
mod tests;
mod units;

pub use plan::Plan;
pub use probe::{Probe, ProbeKind, Unit};
