//! Evidence: the factory runs a check itself, and signs a receipt for how it ended.

pub mod blocks;
mod key;
mod known;
mod receipt;
pub mod rules;
mod runner;
mod suite;
mod test_report;
pub mod toolchain;

pub use key::{Signature, SigningKey};
pub use known::KnownFailures;
pub use receipt::{Outcome, Place, Receipt, Subject, Verdict};
pub use runner::CheckRunner;
pub use suite::Suite;
pub use test_report::TestReport;
