//! What is known of a built-in agent, as its `adapters/NAME/driver.yaml` gives it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::acp::Dialect;
use super::login::Login;
use super::usage::Figure;
use crate::base::embedded::ADAPTERS;
use crate::base::finding::Finding;
use crate::base::yaml;

/// The kinds of tool that a role can be limited to.
pub const TOOL_KINDS: [&str; 4] = ["read", "write", "edit", "bash"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// The program to look for on PATH.
    pub program: String,
    /// What the program needs, from the folder that it really is in.
    #[serde(default)]
    pub beside_program: Vec<String>,
    /// The provider that stands for it in Loopwright's documents, besides its own name.
    pub provider: Option<String>,
    /// The variables that hold the id of its chat, as its hooks are given it. The first that is set counts.
    #[serde(default)]
    pub chat_variables: Vec<String>,
    /// Whether a hook's answer can end its turn. If not, a hook can only refuse calls one by one.
    #[serde(default)]
    pub hooks_can_halt: bool,
    /// What it tells of its spending.
    pub reports: Vec<Figure>,
    /// Its own names for each of `TOOL_KINDS`. `None` if it cannot be kept from any of its tools.
    pub tool_names: Option<BTreeMap<String, String>>,
    /// How the names start of models that are of no use to it.
    #[serde(default)]
    pub foreign_models: Vec<String>,
    /// How it speaks the Agent Client Protocol, in the keys of `acp/dialect.rs`. `None` if it has a `Driver`.
    pub acp: Option<Dialect>,
    /// In the keys of `login/facts.rs`.
    pub login: Login,
}

impl Facts {
    pub(super) fn read(name: &str) -> Result<Self, Finding> {
        yaml::parse(ADAPTERS.text(&format!("{name}/driver.yaml")), 1)?.read()
    }
}
