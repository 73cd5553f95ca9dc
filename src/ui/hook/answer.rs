//! What a hook tells the agent.

use std::fmt;

use serde::Serialize;

use super::event::EventName;

/// An answer, which is shown as one line of JSON. It has no key that it does not need, since Codex
/// runs a denied tool if it finds one that it does not know.
#[derive(Debug, Serialize)]
pub struct Answer {
    #[serde(flatten)]
    body: Body,
    #[serde(flatten)]
    halt: Option<Halt>,
}

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Body {
    ForEvent { hook_specific_output: EventOutput },
    Decision { decision: &'static str, reason: String },
    ForPerson { system_message: String },
}

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum EventOutput {
    Permission { hook_event_name: EventName, permission_decision: &'static str, permission_decision_reason: String },
    Context { hook_event_name: EventName, additional_context: String },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Halt {
    r#continue: bool,
    stop_reason: String,
}

impl Answer {
    pub fn deny_tool(why: String) -> Self {
        let output = EventOutput::Permission {
            hook_event_name: EventName::PreToolUse,
            permission_decision: "deny",
            permission_decision_reason: why,
        };
        Self::of(Body::ForEvent { hook_specific_output: output })
    }

    pub fn tell_model(event: EventName, words: String) -> Self {
        let output = EventOutput::Context { hook_event_name: event, additional_context: words };
        Self::of(Body::ForEvent { hook_specific_output: output })
    }

    pub fn tell_person(words: String) -> Self {
        Self::of(Body::ForPerson { system_message: words })
    }

    /// Sends an agent that wants to stop back to its work.
    pub fn block_stop(reason: String) -> Self {
        Self::of(Body::Decision { decision: "block", reason })
    }

    /// Also ends the agent's turn. It is only for an agent whose hooks can halt it.
    pub fn and_halt(self, reason: String) -> Self {
        Self { halt: Some(Halt { r#continue: false, stop_reason: reason }), ..self }
    }

    fn of(body: Body) -> Self {
        Self { body, halt: None }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
