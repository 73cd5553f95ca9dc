//! The one error type: its kind picks the exit code, and its hint is the way out.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done,
    Failed,
    Usage,
    Refused,
    Halted,
    Budget,
    UnknownEffect,
    Signal(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Refused => 3,
            Self::Halted => 4,
            Self::Budget => 5,
            Self::UnknownEffect => 6,
            Self::Signal(number) => 128 + number,
        }
    }

    /// The one exit that stands for several specs.
    pub fn gravest(exits: impl IntoIterator<Item = Self>) -> Self {
        let gravity = |exit: &Self| match exit {
            Self::Done => 0,
            Self::Failed => 1,
            Self::Halted => 2,
            Self::Budget => 3,
            Self::Refused => 4,
            Self::Usage => 5,
            Self::UnknownEffect => 6,
            Self::Signal(_) => 7,
        };
        exits.into_iter().max_by_key(gravity).unwrap_or(Self::Done)
    }

    pub fn failed_unless(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Failed }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Error {
    #[serde(skip)]
    pub exit: Exit,
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Error {
    pub fn new(exit: Exit, code: Code, message: impl Into<String>) -> Self {
        Self { exit, code, message: message.into(), hint: String::new() }
    }

    pub fn failed(code: Code, message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, code, message)
    }

    pub fn usage(code: Code, message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, code, message)
    }

    pub fn refused(code: Code, message: impl Into<String>) -> Self {
        Self::new(Exit::Refused, code, message)
    }

    /// Something outside may or may not have happened, and must not be tried again on a guess.
    pub fn unknown_effect(message: &str) -> Self {
        Self::new(Exit::UnknownEffect, Code::EffectUnknown, message).hint("run `loop-factory runs reconcile`")
    }

    pub fn interrupted(signal: u8) -> Self {
        Self::new(Exit::Signal(signal), Code::Interrupted, "interrupted").hint("run the same command again to go on")
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self.exit, Exit::Signal(_))
    }

    /// The JSON in which the command line, the API and MCP all report it to a program.
    pub fn document(&self) -> ErrorOutput<'_> {
        ErrorOutput { error: self }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }
}

/// The JSON document of a failure.
#[derive(Serialize, JsonSchema)]
pub struct ErrorOutput<'a> {
    error: &'a Error,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
