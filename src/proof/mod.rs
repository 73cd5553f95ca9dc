//! Evidence: the factory runs a check itself, and signs a receipt for how it ended.

pub mod blocks;
mod code;
mod file_names;
mod key;
mod known;
pub mod language;
mod receipt;
mod results;
pub mod rules;
mod runner;
mod suite;
mod test_report;
pub mod toolchain;

pub use key::{Signature, SigningKey};
pub use known::KnownFailures;
pub use receipt::{Outcome, Place, Receipt, Subject, Verdict};
pub use runner::{CheckRunner, needs_passed};
pub use suite::Suite;
pub use test_report::TestReport;
