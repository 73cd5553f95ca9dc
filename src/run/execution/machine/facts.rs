//! What the machine is told about a run before it starts.

use crate::agent::Thresholds;
use crate::base::ids::CommitId;
use crate::breaker::Mode;
use crate::run::planning::steps::Step;
use crate::spec::{AgentAndModel, Risk, SpecId};

/// The facts of one run that no result changes.
#[derive(Debug)]
pub struct RunFacts {
    pub id: SpecId,
    pub risk: Risk,
    /// A person judges the spec, and no check does.
    pub is_manual: bool,
    pub steps: Vec<Step>,
    /// The base that the candidate should have.
    pub base: CommitId,
    /// The specs whose candidates are part of that base.
    pub stacked_on: Vec<String>,
    pub may_call_agent: bool,
    /// The first agent that works, and then those who take over from it.
    pub builders: Vec<AgentAndModel>,
    /// The iterations of its budget, which an agent that takes over with none left gets again.
    pub iterations: u32,
    /// The most iterations of all its agents together.
    pub most_iterations: u32,
    /// Its agent writes only tests, for a person to approve.
    pub writes_tests: bool,
    /// How often the gaps of green work go back to its agent.
    pub gap_rounds: u32,
    pub breaker_mode: Mode,
    pub thresholds: Thresholds,
    pub after_green: AfterGreen,
}

/// What the person asked to be done with green work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AfterGreen {
    LeaveInReview,
    Accept,
    Publish,
}
