//! A run as a pure state machine: `next(facts, state, result)` gives the new state, and the one action to take next.
//!
//! Every decision of a run is made here, and nothing here touches a file, a process or a clock.

mod catching_up;
mod ending;
mod escalation;
mod facts;
mod gaps;
mod last_green;
mod protocol;
mod rework;
mod state;
mod stepping;
#[cfg(test)]
mod tests;
mod transitions;

pub use escalation::has_successor;
pub use facts::{AfterGreen, RunFacts};
pub use protocol::{Action, Ending, GreenOutcome, HandEdited, StepResult, Tip, WorkTaken};
pub use state::RunState;
pub use transitions::{FIRST_ACTION, next};
