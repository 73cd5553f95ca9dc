//! Where a built-in agent keeps its login and its settings. A setting is named by a JSON pointer, also in TOML.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::host::env;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Login {
    /// What to do when it has no login that can be lent, as when that is in the system's keychain.
    pub way_out: String,
    pub(super) folders: Vec<Folder>,

    /// How the names start of its provider's variables. An agent that is some other command gets these too.
    pub(super) provider_variables: Vec<String>,
    /// How the names start of the variables that are lent to it alone.
    pub(super) own_variables: Vec<String>,
    /// Variables that it needs in a sandbox, with their values.
    pub(super) fixed_variables: BTreeMap<String, String>,
    /// Variables that name a file which it must be able to read.
    pub(super) file_variables: Vec<String>,
    /// Variables that hold a shell line which prints a key.
    pub(super) helper_variables: Vec<String>,
    /// Variables that are a login, though they hold no secret.
    pub(super) login_variables: Vec<String>,
    /// The variable that names one more file of settings.
    pub(super) settings_file_variable: Option<String>,
    /// The variable that holds settings.
    pub(super) settings_text_variable: Option<String>,

    /// The setting that sets variables for it.
    pub(super) variables_setting: Option<String>,
    /// Keys, at any depth, whose values are the names of variables that it needs.
    pub(super) variable_keys: Vec<String>,
    /// Whether its settings take values from `{env:NAME}` and `{file:PATH}`.
    pub(super) has_references: bool,
    /// Settings that hold a shell line which prints a key.
    pub(super) helper_settings: Vec<String>,
    /// Settings whose value starts with the name of the provider in use.
    pub(super) provider_settings: Vec<String>,
    /// Settings that show that it has a login, or needs none.
    pub(super) login_settings: Vec<String>,
    /// The setting that holds its MCP servers by their names.
    pub(super) mcp_setting: String,
    /// What it is never lent, of its settings and its credentials.
    pub(super) withheld: Vec<String>,
    pub(super) without_connectors: WithoutConnectors,
    pub(super) clouds: Clouds,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Folder {
    /// The variable that moves it.
    pub variable: String,
    /// What that variable stands for when it is not set, from the user's home.
    pub default: String,
    /// The way from there to the agent's own folder.
    pub below: String,
    /// The files of its stored login. One in JSON that it renews is written back.
    pub credentials: Vec<String>,
    /// Files of `NAME=value` lines, each with how the names start that are lent of it. So are those that a setting names.
    pub variable_files: BTreeMap<String, Vec<String>>,
    /// Its settings in JSON or TOML, which are lent as copies, less what is withheld.
    pub settings: Vec<String>,
    /// Other files that are lent as copies.
    pub copies: Vec<String>,
    /// Folders of the user's skills and the like, which are lent read-only.
    pub libraries: Vec<String>,
}

/// What turns off the connectors of the user's account.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WithoutConnectors {
    pub variables: BTreeMap<String, String>,
    /// The settings to leave out.
    pub settings: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Clouds {
    pub aws: CloudSwitch,
    pub google: CloudSwitch,
    pub azure: CloudSwitch,
}

/// What makes an agent use a cloud's models.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CloudSwitch {
    pub variables: Vec<String>,
    /// How the names start of that cloud's providers, in a model's name or a setting.
    pub providers: Vec<String>,
}

impl Login {
    /// The user's own folders for this agent, which no sandbox may see.
    pub fn user_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().filter_map(Folder::of_the_user)
    }
}

impl Folder {
    /// `None` if the user has no home, and has not moved it.
    pub fn of_the_user(&self) -> Option<PathBuf> {
        Some(env::folder(&self.variable, &self.default)?.join(&self.below).components().collect())
    }

    /// Where its copy is, from the private home.
    pub fn place(&self) -> String {
        format!("{}/{}", self.default, self.below).trim_matches('/').to_owned()
    }
}

/// Removes the value at a JSON pointer, if there is one.
pub(super) fn remove(values: &mut Value, pointer: &str) {
    if let Some((above, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(fields)) = values.pointer_mut(above)
    {
        fields.shift_remove(key);
    }
}
