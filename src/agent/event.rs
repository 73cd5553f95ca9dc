//! What an agent's stream says, in terms that do not depend on the agent.

use jiff::Timestamp;
use serde_json::Value;

use super::fault::Fault;
use super::usage::{Figure, Usage};
use crate::breaker::Step;
use crate::host::mask;

/// One thing that a line of a stream or of a transcript says. A line may say several.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// Something for the progress line.
    Activity(Activity),
    /// A tool call with its result, for the breaker.
    Step(Step),
    /// The tokens that one message of the model took. An agent may repeat them, with the same `message`.
    Tokens { message: Option<String>, count: u64 },
    /// All that the conversation has spent. Each figure that it has replaces what was counted so far.
    Total(Usage),
    /// A turn has ended without a full account of this figure, so that is too low.
    Unreported(Figure),
    /// The id by which the conversation can be resumed.
    Conversation(String),
    /// The agent's last words so far, or its structured output.
    Answer(String),
    /// It has hit a usage limit, which ends at this time if it says so.
    LimitResets(Option<Timestamp>),
    /// It has given its result.
    Finished,
    /// It has failed, and has nothing left to gain by running.
    Failed(Fault),
}

/// Something to show while the agent works.
#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    Said(String),
    Tool { name: String, input: Value },
    ToolFailed(String),
}

impl Activity {
    pub fn describe(&self) -> String {
        match self {
            Self::Said(words) => words.clone(),
            Self::Tool { name, input } => {
                let subject = ["command", "file_path", "path", "pattern", "description"]
                    .iter()
                    .find_map(|key| input[key].as_str());
                format!("> {name} {}", mask::excerpt(subject.unwrap_or_default(), 160))
            }
            Self::ToolFailed(error) => format!("! {}", mask::excerpt(error, 160)),
        }
    }
}
