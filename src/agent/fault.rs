//! Why an agent did not finish its work.

use jiff::Timestamp;

use crate::base::text;

/// A failure that the agent's own protocol reports. Nothing that a model or a tool prints is one.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// Its login or billing is at fault, so trying again cannot help.
    Account(String),
    /// It hit a usage limit, or the service is overloaded.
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
    /// The message of an error event that has none.
    pub(super) const NO_MESSAGE: &str = "an error with no message";

    /// Tells the kind of fault from the text of an error event, and from its HTTP status if it has one.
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
