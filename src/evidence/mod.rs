//! Evidence: the factory runs a check itself, and signs a receipt for how it ended.

mod key;
mod known;
mod receipt;
mod runner;
mod suite;
mod tally;

pub use key::{Signature, SigningKey};
pub use known::KnownFailures;
pub use receipt::{Outcome, Place, Receipt, Subject, Verdict};
pub use runner::CheckRunner;
pub use suite::Suite;
pub use tally::Tally;
