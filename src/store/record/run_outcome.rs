//! How a run or a judgement ended.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RunOutcome {
    Proven,
    Unproven,
    Skipped,
    Failed,
    Refused,
    NeedsHuman,
    Halted,
    Budget,
    Limited,
    Interrupted,
    #[serde(other)]
    Error,
}

impl RunOutcome {
    pub fn of(error: &Error) -> Self {
        match (error.exit, &error.code) {
            (_, Code::Failed | Code::AgentFailed | Code::NeedsAgent) => Self::Failed,
            (_, Code::NeedsHuman) => Self::NeedsHuman,
            (_, Code::Limited) => Self::Limited,
            (Exit::Refused, _) => Self::Refused,
            (Exit::Halted, _) => Self::Halted,
            (Exit::Budget, _) => Self::Budget,
            (Exit::Signal(_), _) | (_, Code::Interrupted) => Self::Interrupted,
            (Exit::Done | Exit::Failed | Exit::Usage | Exit::UnknownEffect, _) => Self::Error,
        }
    }

    pub fn is_green(self) -> bool {
        matches!(self, Self::Proven | Self::Unproven)
    }

    /// Whether it was stopped by something other than the work itself.
    pub fn says_nothing_of_the_work(self) -> bool {
        matches!(self, Self::Interrupted | Self::Limited | Self::Error | Self::Refused)
    }
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&text::name_of(self))
    }
}
