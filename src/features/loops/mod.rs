//! Instances of a user's own loop definitions. An instance is its event file: replaying that gives its state.

mod act;
mod instance;
mod report;

pub use act::{Control, Firing};
pub use instance::{Instance, all};
pub use report::{Report, report};
