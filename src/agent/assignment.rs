//! What a run asks of an agent.

use std::path::Path;

use crate::base::embedded::ADAPTERS;
use crate::config::policy::AgentGrants;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Build,
    Review,
}

/// What a run adds to an agent's command line.
pub struct Assignment<'a> {
    pub task: Task,
    pub model: Option<&'a str>,
    /// The only tools that it may use, by its own names for them. `None` is all.
    pub tools: Option<&'a [String]>,
    pub usd_left: f64,
    /// A folder outside the checkout that it may write to. For a review it holds the schema.
    pub mail: &'a Path,
    /// Whether the factory's sandbox is around it.
    pub is_confined: bool,
    /// What host policy grants it for this task.
    pub grants: &'a AgentGrants,
    /// The id of a conversation that it is to go on with.
    pub resume: Option<&'a str>,
}

pub const SCHEMA_FILE: &str = "verdict.schema.json";

pub fn verdict_schema() -> &'static str {
    ADAPTERS.text("prompts/verdict.schema.json")
}
