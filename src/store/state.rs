//! The four folders that a spec can be in.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::paths::ProjectPath;
use crate::config::project;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Inbox,
    Active,
    Review,
    Archive,
}

impl State {
    pub const OPEN: [Self; 3] = [Self::Inbox, Self::Active, Self::Review];
    pub const ALL: [Self; 4] = [Self::Inbox, Self::Active, Self::Review, Self::Archive];

    pub fn name(self) -> &'static str {
        match self {
            Self::Inbox => "inbox",
            Self::Active => "active",
            Self::Review => "review",
            Self::Archive => "archive",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name() == name)
    }

    pub fn folder(self) -> String {
        format!("{}/{self}", project::SPECS)
    }

    /// The path of a file in its folder.
    pub fn path_of(self, file_name: &str) -> ProjectPath {
        ProjectPath::new(format!("{}/{file_name}", self.folder()))
    }

    /// Whether a spec in it is dispatched, and not yet accepted.
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Active | Self::Review)
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
