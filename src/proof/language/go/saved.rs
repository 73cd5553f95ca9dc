//! The settings that `go env -w` saves.

use std::path::{Path, PathBuf};

use crate::host::fs;

/// Where Go looks for them, with no variable to say otherwise.
pub const IN_HOME: &str =
    if cfg!(target_os = "macos") { "Library/Application Support/go/env" } else { ".config/go/env" };

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The file that a command with these variables reads.
pub fn file(variable: Variables<'_>) -> Option<PathBuf> {
    let below = |name: &str, path: &str| Some(Path::new(&variable(name)?).join(path));
    let usual = match std::env::consts::OS {
        "windows" => below("APPDATA", "go/env"),
        "macos" => below("HOME", IN_HOME),
        _ => below("XDG_CONFIG_HOME", "go/env").or_else(|| below("HOME", IN_HOME)),
    };
    variable("GOENV").map(Into::into).or(usual).filter(|file| file.is_file())
}

pub fn value(name: &str, variable: Variables<'_>) -> Option<String> {
    let text = fs::read_text(&file(variable)?, fs::MIB).ok()??;
    text.content.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
}
