//! Evidence: the factory runs a check itself, and signs a receipt for how it ended.

mod key;
mod mask;
mod receipt;
mod runner;

pub use key::SigningKey;
pub use mask::Mask;
pub use receipt::{Outcome, Place, Receipt, Subject, Verdict};
pub use runner::CheckRunner;
