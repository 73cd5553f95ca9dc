//! What an agent tells its hook.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::store::conversation::{Conversation, ConversationId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
}

/// What the agent sends on stdin.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub(super) hook_event_name: String,
    pub(super) session_id: Option<String>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) tool_name: String,
    pub(super) tool_input: Value,
    pub(super) tool_response: Value,
    pub(super) error: Value,
    pub(super) is_interrupt: bool,
    /// Of a subagent.
    pub(super) agent_id: Option<String>,
    pub(super) agent_type: Option<String>,
}

impl Event {
    pub(super) fn conversation(&self, cwd: &Path) -> Option<Conversation> {
        Conversation::load(cwd, ConversationId::of(self.session_id.as_deref()?)?)
    }
}
