//! A problem in a file: where it is, and the way out. Every reader and validator reports these.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub path: String,
    pub line: usize,
    pub message: String,
    pub hint: String,
}

impl Finding {
    pub fn error(code: Code, line: usize, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            path: String::new(),
            line,
            message: message.into(),
            hint: String::new(),
        }
    }

    pub fn warning(code: Code, line: usize, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, line, message) }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Names the file that it is in.
    pub fn at(mut self, path: &str) -> Self {
        path.clone_into(&mut self.path);
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with its place, as `path:line: message`.
    pub fn located(&self) -> String {
        format!("{}:{}: {}", self.path, self.line, self.message)
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        let message = finding.located();
        Self::usage(finding.code, message).hint(finding.hint)
    }
}
