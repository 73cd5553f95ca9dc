//! What an agent's stream says, in terms that do not depend on the agent.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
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

/// `None` is unknown, which is not zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Input and output, less what was read from the cache.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Usage {
    /// `None` where the agent does not say.
    pub fn cost(self) -> Option<String> {
        self.usd.map(|usd| format!("${usd:.2}")).or(self.tokens.map(|tokens| format!("{tokens} tokens")))
    }

    pub fn plus(self, other: Self) -> Self {
        let tokens = [self.tokens, other.tokens].into_iter().flatten().reduce(u64::saturating_add);
        Self { tokens, usd: [self.usd, other.usd].into_iter().flatten().reduce(|left, right| left + right) }
    }
}

/// A failure that the agent's own protocol reports. Nothing that a model or a tool prints is one.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// Login or billing: trying again cannot help.
    Account(String),
    Limited {
        message: String,
        until: Option<Timestamp>,
    },
    /// It was stopped at a budget.
    Spent(String),
    /// The breaker stopped it.
    Looped(String),
    /// Its program could not be started.
    Missing(String),
    Other(String),
}

impl Fault {
    /// Sorts the text of an error event.
    pub(super) fn from_message(message: &str, status: Option<u64>) -> Self {
        const ACCOUNT: [&str; 12] = [
            "unauthorized",
            "authentication",
            "api key",
            "api_key",
            "/login",
            "log in",
            "logged in",
            "sign in",
            "credit balance",
            "billing",
            "quota exceeded",
            "missing environment variable",
        ];
        const LIMITED: [&str; 7] = [
            "usage limit",
            "rate limit",
            "rate_limit",
            "too many requests",
            "hit your limit",
            "overloaded",
            "at capacity",
        ];
        let lower = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let message = text::shorten(&text::one_line(message), 400);
        match status {
            Some(401..=403) => Self::Account(message),
            Some(429 | 529) => Self::Limited { message, until: None },
            _ if says(&LIMITED) => Self::Limited { message, until: None },
            _ if says(&ACCOUNT) => Self::Account(message),
            _ => Self::Other(message),
        }
    }

    pub fn message(&self) -> &str {
        match self {
            Self::Account(message)
            | Self::Limited { message, .. }
            | Self::Spent(message)
            | Self::Looped(message)
            | Self::Missing(message)
            | Self::Other(message) => message,
        }
    }
}

/// What the stream has said so far.
#[derive(Debug, Default)]
pub struct Report {
    pub usage: Usage,
    pub tool_calls: u32,
    pub fault: Option<Fault>,
    /// The agent has given its result, or has nothing left to gain by running.
    pub finished: bool,
    /// Its last words, or its structured output.
    pub answer: String,
    pub(super) last_message: String,
    pub(super) limit_resets: Option<Timestamp>,
}
