//! What an agent tells its hook.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::conversation::{Conversation, ConversationId};

/// What the agent sends on stdin.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub hook_event_name: EventName,
    session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub tool_use_id: Option<String>,
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_response: Value,
    pub error: Value,
    pub is_interrupt: bool,
    /// The id of the subagent, if it is one's event.
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "String")]
pub enum EventName {
    SessionStart,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    /// One that gets no answer.
    #[default]
    Other,
}

impl From<String> for EventName {
    fn from(name: String) -> Self {
        match name.as_str() {
            "SessionStart" => Self::SessionStart,
            "PreToolUse" => Self::PreToolUse,
            "PostToolUse" => Self::PostToolUse,
            "PostToolUseFailure" => Self::PostToolUseFailure,
            "Stop" => Self::Stop,
            _ => Self::Other,
        }
    }
}

impl Event {
    pub fn conversation(&self, cwd: &Path) -> Option<Conversation> {
        let id = ConversationId::of(self.session_id.as_deref()?)?;
        Conversation::load(cwd, id)
    }
}
