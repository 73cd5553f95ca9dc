//! The kinds of actor that may ask for a transition.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    Human,
    Automation,
    AiAgent,
    Webhook,
    System,
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Human => "human",
            Self::Automation => "automation",
            Self::AiAgent => "ai-agent",
            Self::Webhook => "webhook",
            Self::System => "system",
        })
    }
}
