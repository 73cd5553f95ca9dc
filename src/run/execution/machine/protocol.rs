//! What the machine and the executor say to each other.

use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::proof::Receipt;
use crate::proof::judge::Judgement;
use crate::remote::outside_gate::{GateVerdict, OutsideGate};
use crate::run::planning::budget::Refusal;
use crate::run::steps::catch_up::Restacked;
use crate::run::steps::implement::AgentTurn;
use crate::run::steps::review::ReviewTurn;
use crate::store::record::{Handover, RunOutcome};

/// What the executor is to do. Each names the [`StepResult`] that answers it; any may be answered by `Failed`.
#[derive(Debug)]
pub enum Action {
    /// Find where the candidate's branch is now. `BranchAt`.
    ReadBranch,
    /// Commit what a killed agent left in its checkout. `LeftWork`.
    TakeLeftWork,
    /// Commit what a person edited in `try`. `HandEdits`.
    TakeHandEdits,
    /// Note in the `try` checkout and in the trace that its edits were taken. `Done`.
    NoteHandEdits { edits: CommitId, editor: String },
    /// Carry the change over to the base that it should have, without moving its branch. `Restacked`.
    Restack,
    /// Move the branch to this commit. `BranchAt`.
    MoveBranch(CommitId),
    /// Give the branch this commit's files again, in a commit on top of it. `BranchAt`.
    GoBackTo(CommitId),
    /// Write the journal. `Done`.
    Save,
    /// Say why the work goes back, and any loop that this completes, then write the journal. `Done`.
    SendBack { summary: String, loop_reason: Option<String> },
    /// Say who takes over, then write the journal. `Done`.
    HandOver(Handover),
    /// Ask whether the budgets allow another iteration. `Budget`.
    AskBudget,
    /// Make sure that the agents are installed, and that the base is healthy. `Done`.
    Preflight,
    /// Run the agent of the step at this place. `Implemented`.
    Implement { place: usize },
    /// Run the spec's check with this id. `Checked`.
    RunCheck(String),
    /// Put the candidate before the judge. `Judged`.
    Judge,
    /// Ask the reviewer of the step at this place. `Reviewed`.
    Review { place: usize },
    /// Put the candidate to an outside gate. `GateAnswered`.
    AskGate(OutsideGate),
    /// Record how the run ended, and move the spec. `Done`.
    Settle(Result<GreenOutcome>),
    /// The last action, which nothing answers.
    Finish(Ending),
}

/// What came of an [`Action`].
#[derive(Debug)]
pub enum StepResult {
    Done,
    Failed(Error),
    BranchAt(Tip),
    /// `None` if the agent has no checkout of the branch's tip.
    LeftWork(Option<WorkTaken>),
    HandEdits(Option<HandEdited>),
    /// `None` if the base that it has is as good.
    Restacked(Option<Restacked>),
    /// The refusal of a budget that is spent.
    Budget(Option<Refusal>),
    Implemented {
        turn: AgentTurn,
        work: Result<WorkTaken>,
        /// The refusal of a budget of tokens or money that is now spent.
        out_of_funds: Option<Error>,
    },
    Checked(Vec<Receipt>),
    Judged(Judgement),
    Reviewed(ReviewTurn),
    GateAnswered(Result<GateVerdict>),
}

/// Where the candidate's branch is.
#[derive(Debug, Clone)]
pub struct Tip {
    pub commit: CommitId,
    pub tree: TreeId,
}

/// An agent's files, taken onto the branch.
#[derive(Debug)]
pub struct WorkTaken {
    /// `None` if no code had changed.
    pub moved_to: Option<Tip>,
    /// What was changed under `factory/`, which the branch leaves out.
    pub records_touched: Vec<RepoPath>,
}

/// A person's edits, taken onto the branch.
#[derive(Debug)]
pub struct HandEdited {
    pub moved_to: Tip,
    /// The commit that holds the edits alone.
    pub edits: CommitId,
    pub editor: String,
}

/// How a run that got through all of its steps is recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GreenOutcome {
    pub outcome: RunOutcome,
    pub reason: &'static str,
}

/// What becomes of the work once the run's end is recorded.
#[derive(Debug)]
pub enum Ending {
    Stopped(Error),
    /// It is green, and waits in review.
    InReview,
    Accept,
    /// `--accept` was given, and may not take it for this reason.
    LeftForPerson(String),
    Publish,
    /// It is green, and changed nothing.
    NothingToPublish,
}
