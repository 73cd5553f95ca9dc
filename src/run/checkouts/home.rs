//! A checkout's private home: where the user's registries are, without the logins to them.

use std::path::Path;

use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text;
use crate::host::{env, fs, mask};
use crate::proof::language;
use crate::proof::language::SettingsFile;

/// The settings files of version managers that serve every language.
const SETTINGS: [&str; 1] = [".tool-versions"];

/// Writes a private home's shell profiles, with this `PATH`, and its copies of the user's settings.
pub fn populate_home(home: &Path, path: &str) -> Result<()> {
    // Codex runs each command in a login shell, whose system profile resets PATH.
    for profile in [".profile", ".zprofile"] {
        fs::write_nofollow(home, profile, format!("export PATH={}\n", text::shell_word(path)))?;
    }
    fs::write_nofollow(home, ".gitconfig", ADAPTERS.text("templates/workspace.gitconfig"))?;
    for file in users_settings() {
        if let Some(text) = read(&file.source) {
            let kept: String = text.lines().filter(|line| !is_secret(line)).map(|line| format!("{line}\n")).collect();
            fs::write_nofollow(home, file.name, kept)?;
        }
    }
    Ok(())
}

/// Whether a settings file can be read, and has no line that looks secret.
pub fn is_free_of_secrets(path: &Path) -> bool {
    read(path).is_some_and(|text| !text.lines().any(is_secret))
}

fn users_settings() -> Vec<SettingsFile> {
    let mut files = Vec::new();
    if let Some(home) = env::home() {
        for name in language::each(|language| language.sandbox().home_settings).chain(SETTINGS) {
            files.push(SettingsFile { source: home.join(name), name });
        }
    }
    files.extend(language::ALL.iter().flat_map(|language| language.movable_settings()));
    files
}

/// Reads one of the user's settings files. A checkout does without one that cannot be read.
fn read(path: &Path) -> Option<String> {
    Some(fs::read_text(path, 8 * fs::MIB).ok()??.content)
}

fn is_secret(line: &str) -> bool {
    let key = line.split_once(['=', ' ']).map_or("", |(key, _)| key);
    mask::is_secret_name(key.trim()) || mask::shaped(line) != line
}
