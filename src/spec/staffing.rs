//! Who works on a spec besides its agent: the model, the reviewer, and those who take over.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most agents that may take over, one after another.
pub const MOST_SUCCESSORS: usize = 16;

/// What a spec says of it. The settings decide whatever it leaves out.
#[derive(Debug, Clone, Default)]
pub struct Staffing {
    pub model: Option<String>,
    pub reviewer: Option<AgentAndModel>,
    pub escalate: Option<Successors>,
}

#[derive(Debug, Clone)]
pub enum Successors {
    List(Vec<AgentAndModel>),
    /// Like a reviewer's name, it may be a word of the user's own.
    OneWord(AgentAndModel),
}

/// `codex`, or `claude:opus`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct AgentAndModel {
    pub agent: String,
    pub model: Option<String>,
}

impl AgentAndModel {
    /// Whether it is `none`, which turns off what the settings name.
    pub fn is_nobody(&self) -> bool {
        self.agent == "none"
    }
}

impl FromStr for AgentAndModel {
    type Err = String;

    /// A model's name may hold a colon, and an agent's may not.
    fn from_str(typed: &str) -> Result<Self, String> {
        let (agent, model) = match typed.split_once(':') {
            Some((agent, model)) => (agent.trim(), Some(model.trim())),
            None => (typed.trim(), None),
        };
        if agent.is_empty() || model == Some("") {
            return Err(format!("`{typed}` is not AGENT or AGENT:MODEL, such as `codex` or `claude:opus`"));
        }
        Ok(Self { agent: agent.to_lowercase(), model: model.map(str::to_owned) })
    }
}

impl TryFrom<String> for AgentAndModel {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<AgentAndModel> for String {
    fn from(choice: AgentAndModel) -> Self {
        choice.to_string()
    }
}

impl fmt::Display for AgentAndModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => write!(formatter, "{}:{model}", self.agent),
            None => formatter.write_str(&self.agent),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_the_first_colon_parts_an_agent_from_its_model() {
        let choice: AgentAndModel = " Claude : us.Model-v1:0".parse().unwrap();
        assert_eq!((choice.agent.as_str(), choice.model.as_deref()), ("claude", Some("us.Model-v1:0")));
        for typed in ["", ":opus", "claude:"] {
            assert!(typed.parse::<AgentAndModel>().is_err(), "{typed}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn what_is_stored_is_read_back(typed in "[aB: /.]{0,8}") {
            if let Ok(choice) = typed.parse::<AgentAndModel>() {
                prop_assert_eq!(choice.to_string().parse(), Ok(choice));
            }
        }
    }
}
