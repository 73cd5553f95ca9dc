//! Evidence: the factory runs a check itself, and signs a receipt for how it ended.

mod check_line;
mod check_steps;
pub mod code;
pub mod conventions;
mod file_names;
mod focus;
mod git_hook;
pub mod judge;
mod key;
mod known;
mod lacks;
pub mod language;
pub mod old_faults;
mod probes;
mod reading;
mod receipt;
mod remembered;
mod results;
pub mod rules;
mod runner;
mod suite;
mod test_names;
mod test_report;
pub mod toolchain;
pub mod unrunnable;

pub use file_names::is_generated;
pub use key::{Signature, SigningKey};
pub use known::KnownFailures;
pub use lacks::{Lack, lacks_of};
#[cfg(fuzzing)]
pub use reading::read_output;
pub use receipt::{Outcome, Place, Receipt, Subject, Verdict};
pub use remembered::Remembered;
pub use results::hooks::RESULTS_VARIABLE;
pub use results::{Focus, Red, Status, Witness};
pub use runner::{CheckRunner, needs_passed};
pub use suite::Suite;
pub use test_report::TestReport;
