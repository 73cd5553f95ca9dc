//! What a hook tells the agent.

use serde_json::{Value, json};

use super::event::Event;

/// With no other key, since Codex runs the tool if it finds one that it does not know.
pub fn denial(why: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why}})
}

pub fn context(event: &Event, words: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": words}})
}
