//! What an event is about.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An act on a spec, or something else that happened to it. It is stored as its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Signal {
    Dispatch,
    Review,
    Reject,
    Archive,
    Withdraw,
    Amend,
    /// A person decided that it will not be done.
    Drop,
    /// A person undid its acceptance, or its drop.
    Reopen,
    /// A person gave it another id.
    Rename,
    /// Its checks ran outside a run.
    Verify,
    /// Its work in the user's checkout was judged.
    Prove,
    /// A run ended.
    Run,
    /// A run began that checks its candidate again.
    Recheck,
    /// A person edited its candidate.
    Edit,
    /// A reviewer gave an opinion.
    Verdict,
    /// Its file was found in another folder than the trace says.
    Moved,
    Backprop,
    /// A person approved its tests.
    Approve,
    /// A person said something to its running agent.
    Tell,
    /// Its work was started over, on a new branch.
    Restart,
    /// A signal of a user's own loop, or of a later version. Make it with `From`, so that it spells none of the above.
    Other(String),
}

impl Signal {
    const BUILT_IN: [Self; 20] = [
        Self::Dispatch,
        Self::Review,
        Self::Reject,
        Self::Archive,
        Self::Withdraw,
        Self::Amend,
        Self::Drop,
        Self::Reopen,
        Self::Rename,
        Self::Verify,
        Self::Prove,
        Self::Run,
        Self::Recheck,
        Self::Edit,
        Self::Verdict,
        Self::Moved,
        Self::Backprop,
        Self::Approve,
        Self::Tell,
        Self::Restart,
    ];

    pub fn as_str(&self) -> &str {
        match self {
            Self::Dispatch => "dispatch",
            Self::Review => "review",
            Self::Reject => "reject",
            Self::Archive => "archive",
            Self::Withdraw => "withdraw",
            Self::Amend => "amend",
            Self::Drop => "drop",
            Self::Reopen => "reopen",
            Self::Rename => "rename",
            Self::Verify => "verify",
            Self::Prove => "prove",
            Self::Run => "run",
            Self::Recheck => "recheck",
            Self::Edit => "edit",
            Self::Verdict => "verdict",
            Self::Moved => "moved",
            Self::Backprop => "backprop",
            Self::Approve => "approve",
            Self::Tell => "tell",
            Self::Restart => "restart",
            Self::Other(name) => name,
        }
    }
}

impl From<&str> for Signal {
    fn from(name: &str) -> Self {
        let built_in = Self::BUILT_IN.into_iter().find(|signal| signal.as_str() == name);
        built_in.unwrap_or_else(|| Self::Other(name.to_owned()))
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for Signal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Signal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::from(String::deserialize(deserializer)?.as_str()))
    }
}

/// Any string, since users' loops and later versions bring signals of their own.
impl JsonSchema for Signal {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_signal_is_stored_as_its_name_and_read_back() {
        let stored = r#"["dispatch","review","reject","archive","withdraw","amend","drop","reopen","rename","verify","prove","run","recheck","edit","verdict","moved","backprop","approve","tell","restart"]"#;
        assert_eq!(serde_json::to_string(&Signal::BUILT_IN).unwrap(), stored);
        assert_eq!(serde_json::from_str::<Vec<Signal>>(stored).unwrap(), Signal::BUILT_IN);
    }

    #[test]
    fn an_unknown_signal_keeps_its_spelling() {
        let signal: Signal = serde_json::from_str("\"Reject\"").unwrap();
        assert_eq!(signal, Signal::Other("Reject".into()));
        assert_eq!(serde_json::to_string(&signal).unwrap(), "\"Reject\"");
    }
}
