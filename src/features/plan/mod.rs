//! Planning: from an idea to a chain of ready specs, through a grill whose questions an agent draws from the code.
//!
//! A plan is saved data that waits either for the person or for the factory. `answers.rs` takes the person's turn and
//! `planner.rs` the factory's, so the terminal, `--next` with `--answer`, and MCP all go through the same steps.

mod answers;
mod edited;
mod facts;
mod faults;
mod findings;
mod grilling;
mod listing;
mod overlap;
mod planner;
mod prompts;
mod proposal;
mod question;
mod reading;
mod revisions;
mod state;
mod status;
mod steps;
mod store;
#[cfg(test)]
mod tests;
mod writing;

pub use grilling::{Grilled, grill};
pub use listing::{Unfinished, unfinished};
pub use proposal::ProposedSpec;
pub use state::{Decision, Source};
pub use status::{Status, Step};
pub use steps::{MAX_IDEA_BYTES, Planning, Start};
