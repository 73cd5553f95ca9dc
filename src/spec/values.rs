//! The small types that the front matter's keys hold.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Low,
    Medium,
    High,
}

impl fmt::Display for Risk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

/// How soon a spec is taken. Priorities sort in the order in which specs are dispatched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Rank(i64),
    Unset,
    Low,
}

impl Priority {
    /// What may be typed, as a hint.
    pub const HINT: &str = "use a number (lowest first), high, medium or low";

    pub fn parse(typed: &str) -> Option<Self> {
        match typed.to_lowercase().as_str() {
            "critical" | "urgent" => Some(Self::Rank(0)),
            "high" => Some(Self::Rank(1)),
            "medium" | "normal" => Some(Self::Rank(2)),
            "low" => Some(Self::Low),
            number => number.trim_start_matches('p').parse().ok().map(Self::Rank),
        }
    }
}

/// Paths or globs from the project's root. A path covers all below it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    pub writable: Vec<String>,
    pub protected: Vec<String>,
}
