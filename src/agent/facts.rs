//! What is known of a built-in agent, as its `adapters/NAME/driver.yaml` gives it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::base::embedded::ADAPTERS;
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::host::env;

/// The kinds of tool that a role can be limited to.
pub const TOOL_KINDS: [&str; 4] = ["read", "write", "edit", "bash"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// The program to look for on PATH.
    pub program: String,
    /// The provider of its models, as Loopwright's documents name it.
    pub provider: String,
    /// The variables that hold the id of its chat, as its hooks are given it. The first that is set counts.
    pub chat_variables: Vec<String>,
    /// Whether a hook's answer can end its turn. If not, a hook can only refuse calls one by one.
    pub hooks_can_halt: bool,
    /// Its own names for each of `TOOL_KINDS`. `None` if it cannot be kept from any of its tools.
    pub tool_names: Option<BTreeMap<String, String>>,
    /// How the names start of models that are of no use to it.
    #[serde(default)]
    pub foreign_models: Vec<String>,
    pub login: Login,
}

/// Where an agent keeps its login and its settings.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// Its folder in the user's home, which holds the files below.
    pub folder: String,
    /// The variable that moves that folder.
    pub folder_variable: String,
    /// The file of its stored login.
    pub credentials: String,
    /// What to do when that login is in the system's keychain, which no sandbox can open.
    pub without_keychain: String,
    /// The files of its settings, which are lent as copies.
    pub settings: Vec<String>,
    /// Folders of the user's skills and the like, which are lent read-only.
    pub libraries: Vec<String>,
    /// How the names start of its provider's variables. An agent that is some other command gets these too.
    pub provider_variables: Vec<String>,
    /// How the names start of the variables that are lent to it alone.
    pub own_variables: Vec<String>,
}

impl Facts {
    pub(super) fn read(name: &str) -> Result<Self, Finding> {
        yaml::parse(ADAPTERS.text(&format!("{name}/driver.yaml")), 1)?.read()
    }
}

impl Login {
    /// The way out, unless the user has a login in a file.
    pub fn keychain_hint(&self) -> Option<String> {
        let has_file = self.user_folder().is_some_and(|folder| folder.join(&self.credentials).exists());
        (!has_file)
            .then(|| format!("a login in the system's keychain cannot be lent, so for that {}", self.without_keychain))
    }

    /// Where the user's own folder is. `None` if they have no home and have not moved it.
    pub fn user_folder(&self) -> Option<PathBuf> {
        env::folder(&self.folder_variable, &self.folder)
    }
}
