//! Why an agent did not finish its work.

use jiff::Timestamp;

use crate::base::text;

/// These mean an empty account whatever the status is.
const NO_CREDIT: [&str; 6] =
    ["out of credits", "spend cap", "spend limit", "credit balance", "credit limit", "insufficient_quota"];
/// These also stand in the advice that comes with a passing limit.
const BILLING: [&str; 3] = ["billing", "quota exceeded", "payment required"];
const LIMITED: [&str; 11] = [
    "usage limit",
    "rate limit",
    "rate_limit",
    "hour limit",
    "weekly limit",
    "out of extra usage",
    "too many requests",
    "error: 429",
    "resource_exhausted",
    "overloaded",
    "at capacity",
];
const ACCOUNT: [&str; 12] = [
    "unauthorized",
    "authentication",
    "api key",
    "api_key",
    "api-key",
    "bearer token",
    "/login",
    "log in",
    "logged in",
    "sign in",
    "credentials",
    "missing environment variable",
];

/// A failure that the agent's own protocol reports. Nothing that a model or a tool prints is one.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// Its login is at fault, so trying again cannot help.
    Account(String),
    /// Its credit or its cap is spent, so waiting cannot help.
    Unpaid(String),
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
        let lower = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        // Such as "You've hit your session limit", whatever the limit is called this month.
        let names_a_limit = says(&["hit your", "reached your"]) && says(&["limit"]);
        let message = text::shorten(&text::one_line(message), 400);
        match status {
            _ if says(&NO_CREDIT) => Self::Unpaid(message),
            Some(402) => Self::Unpaid(message),
            Some(401 | 403) => Self::Account(message),
            Some(429 | 529) => Self::Limited { message, until: None },
            _ if says(&LIMITED) || names_a_limit => Self::Limited { message, until: None },
            _ if says(&BILLING) => Self::Unpaid(message),
            _ if says(&ACCOUNT) => Self::Account(message),
            _ => Self::Other(message),
        }
    }

    pub fn message(&self) -> &str {
        match self {
            Self::Account(message)
            | Self::Unpaid(message)
            | Self::Limited { message, .. }
            | Self::Spent(message)
            | Self::Looped(message)
            | Self::Missing(message)
            | Self::Other(message) => message,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_an_empty_account_and_a_bad_login_are_told_apart() {
        for (message, status, kind) in [
            ("You've hit your session limit · resets 3pm (UTC)", None, "Limited"),
            ("You've hit your Opus limit", None, "Limited"),
            ("You exceeded your quota, check your billing details. Retry in 30s", Some(429), "Limited"),
            ("Your workspace is out of credits. Add credits to continue.", None, "Unpaid"),
            ("You hit your spend cap set in your workspace.", Some(429), "Unpaid"),
            ("You've hit your monthly spend limit.", None, "Unpaid"),
            ("Could not load credentials from any providers", None, "Account"),
            ("no", Some(401), "Account"),
            ("The prompt is over the context limit", Some(400), "Other"),
        ] {
            assert!(format!("{:?}", Fault::from_message(message, status)).starts_with(kind), "{message}");
        }
    }
}
