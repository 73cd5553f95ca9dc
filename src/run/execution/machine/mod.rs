//! A run as a pure state machine: `next(state, result)` gives the new state, and the one action to take next.
//!
//! Every decision of a run is made here, and nothing here touches a file, a process or a clock.

mod protocol;
mod state;
#[cfg(test)]
mod tests;
mod transitions;

pub use protocol::{Action, Ending, GreenOutcome, HandEdited, StepResult, Tip, WorkTaken};
pub use state::RunState;
pub use transitions::{AfterGreen, Machine};
