//! What a run asks of an agent.

use std::path::Path;

use crate::base::embedded::ADAPTERS;
use crate::config::policy::AgentGrants;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Build,
    /// To read, change nothing, and answer in the form of this JSON Schema.
    Answer {
        schema: &'static str,
    },
}

impl Task {
    pub fn review() -> Self {
        Self::answer_as("prompts/verdict.schema.json")
    }

    /// `path` is that of a built-in schema.
    pub fn answer_as(path: &str) -> Self {
        Self::Answer { schema: ADAPTERS.text(path) }
    }

    pub fn only_reads(self) -> bool {
        self != Self::Build
    }
}

/// What a run adds to an agent's command line.
pub struct Assignment<'a> {
    pub task: Task,
    pub model: Option<&'a str>,
    /// The only tools that it may use, by its own names for them. `None` is all.
    pub tools: Option<&'a [String]>,
    pub usd_left: f64,
    /// A folder outside the checkout that it may write to. It holds the schema of an answer.
    pub mail: &'a Path,
    /// Whether the factory's sandbox is around it.
    pub is_confined: bool,
    /// What host policy grants it for this task.
    pub grants: &'a AgentGrants,
    /// The id of a conversation that it is to go on with.
    pub resume: Option<&'a str>,
}

pub const SCHEMA_FILE: &str = "answer.schema.json";
