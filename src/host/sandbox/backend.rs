//! The ways to enforce a confinement.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[serde(alias = "bwrap")]
    #[value(alias = "bwrap")]
    Bubblewrap,
    Landlock,
    Seatbelt,
    Docker,
    None,
}

impl Backend {
    /// The backends worth trying on this system, best first.
    pub fn usual() -> Vec<Self> {
        if cfg!(target_os = "macos") {
            vec![Self::Seatbelt, Self::Docker]
        } else {
            vec![Self::Bubblewrap, Self::Landlock, Self::Docker]
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
