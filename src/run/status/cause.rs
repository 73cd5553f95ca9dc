//! The ways in which a run stops, told apart as far as they call for different advice.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::Error;
use crate::host::mask;
use crate::store::record::{RunOutcome, RunRecord};

// `tests/cli/advice.rs` reads this list from the schema, and fails until each is brought about and its advice followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "StopCause")]
pub enum Cause {
    Question,
    TestsToApprove,
    Stuck,
    SentBackTooOften,
    AgentFailed,
    RedWithNoAgent,
    RedBase,
    SetUpFailed,
    AgentCannotWork,
    Budget,
    UsageLimit,
    Interrupted,
    Refused,
    #[serde(other)]
    Error,
}

/// What has to come first for a stopped run to get further.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Remedy {
    /// Nothing but to run it again.
    Run,
    /// To mend something outside the work.
    Mend,
    /// To tell its agent what to do differently.
    Redirect,
    Answer,
    Approve,
}

/// Why a run stopped, as its journal keeps it. No tracked record does, since a hint may name this machine's files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diagnosis {
    pub cause: Cause,
    /// The way out, from the step that met the error.
    pub hint: String,
}

impl Diagnosis {
    pub fn of(error: &Error, record: &RunRecord) -> Self {
        let cause = match error.code {
            Code::AgentFailed => Cause::AgentFailed,
            Code::NeedsAgent => Cause::RedWithNoAgent,
            Code::BaseRed => Cause::RedBase,
            Code::SetupFailed => Cause::SetUpFailed,
            Code::Login | Code::NoAgent => Cause::AgentCannotWork,
            _ => Cause::of_outcome(RunOutcome::of(error), record.candidate.has_tests_to_approve()),
        };
        Self { cause, hint: mask::words(&error.hint).into_owned() }
    }
}

impl Cause {
    /// The cause, as far as the outcome tells it.
    pub fn of_outcome(outcome: RunOutcome, has_tests_to_approve: bool) -> Self {
        match outcome {
            RunOutcome::NeedsHuman if has_tests_to_approve => Self::TestsToApprove,
            RunOutcome::NeedsHuman => Self::Question,
            RunOutcome::Halted => Self::Stuck,
            RunOutcome::Failed => Self::SentBackTooOften,
            RunOutcome::Budget => Self::Budget,
            RunOutcome::Limited => Self::UsageLimit,
            RunOutcome::Interrupted => Self::Interrupted,
            RunOutcome::Refused => Self::Refused,
            RunOutcome::Error | RunOutcome::Proven | RunOutcome::Unproven | RunOutcome::Skipped => Self::Error,
        }
    }

    pub fn remedy(self) -> Remedy {
        match self {
            Self::Question => Remedy::Answer,
            Self::TestsToApprove => Remedy::Approve,
            Self::Stuck | Self::SentBackTooOften => Remedy::Redirect,
            Self::RedWithNoAgent | Self::Budget | Self::UsageLimit | Self::Interrupted => Remedy::Run,
            Self::AgentFailed
            | Self::RedBase
            | Self::SetUpFailed
            | Self::AgentCannotWork
            | Self::Refused
            | Self::Error => Remedy::Mend,
        }
    }
}
