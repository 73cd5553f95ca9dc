//! A guard's refusal, which converts to and from an error.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::Error;

/// Why a guard does not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Failure {
    pub guard: Code,
    pub message: String,
    pub hint: String,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::refused(failure.guard, failure.message).hint(failure.hint)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { guard: error.code, message: error.message, hint: error.hint }
    }
}
