//! What an agent's stream says, in terms that do not depend on the agent.

use serde_json::Value;

use crate::base::text;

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
                let subject =
                    ["command", "file_path", "pattern", "description"].iter().find_map(|key| input[key].as_str());
                format!("> {name} {}", text::shorten(&text::one_line(subject.unwrap_or_default()), 160))
            }
            Self::ToolFailed(error) => format!("! {}", text::shorten(&text::one_line(error), 160)),
        }
    }
}
