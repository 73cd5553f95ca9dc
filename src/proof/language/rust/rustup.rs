//! `rustup override`, which names a folder by its path, and so holds in no other checkout.

use std::path::Path;

use crate::host::{env, fs};
use crate::proof::language::manifest::Format;

pub const PINS: &[&str] = &["rust-toolchain", "rust-toolchain.toml"];

/// The toolchain that is set for the folder or one above it, unless a nearer file pins another.
pub fn override_for(project: &Path) -> Option<String> {
    let settings = fs::read_text(&env::folder("RUSTUP_HOME", ".rustup")?.join("settings.toml"), fs::MIB).ok()??;
    let settings = Format::Toml.parse(&settings.content)?;
    for folder in project.ancestors() {
        if let Some(toolchain) = settings["overrides"][folder.to_str()?].as_str() {
            return Some(toolchain.to_owned());
        }
        if PINS.iter().any(|name| folder.join(name).is_file()) {
            break;
        }
    }
    None
}
