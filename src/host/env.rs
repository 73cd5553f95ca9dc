//! Environment variables, and the user's folders that they point to.

use std::path::PathBuf;

pub use super::programs::find_program;

/// A variable's value. An empty one counts as unset.
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Every variable whose name and value are text.
pub fn vars() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir()
}

/// The folder that holds the signing key.
pub fn data_dir() -> Option<PathBuf> {
    xdg("XDG_DATA_HOME", ".local/share")
}

/// The folder that holds the host policy.
pub fn config_dir() -> Option<PathBuf> {
    xdg("XDG_CONFIG_HOME", ".config")
}

/// The folder that holds the workspaces.
pub fn state_dir() -> Option<PathBuf> {
    xdg("XDG_STATE_HOME", ".local/state")
}

/// The folder that a variable names, else one in the user's home.
pub fn folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    var(variable).map(PathBuf::from).filter(|path| path.is_absolute()).or_else(|| Some(home()?.join(in_home)))
}

/// Reads a leading `~/` as a shell would.
pub fn expand(path: &str) -> PathBuf {
    path.strip_prefix("~/").and_then(|below| Some(home()?.join(below))).unwrap_or_else(|| path.into())
}

fn xdg(variable: &str, default: &str) -> Option<PathBuf> {
    Some(folder(variable, default)?.join("loop-factory"))
}

/// Whether the value of a variable that is a switch turns it on.
pub fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str())
}
