//! A checkout's private home: where the user's registries are and which tools they use, without their logins.

use std::path::{Path, PathBuf};

use super::logins;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text;
use crate::host::{env, fs, mask};
use crate::proof::language;
use crate::proof::language::SettingsFile;

/// The settings files of version managers that serve every language.
const SETTINGS: [&str; 2] = [".tool-versions", MISE_SETTINGS];
pub const MISE_SETTINGS: &str = ".config/mise/config.toml";
const LOGIN_FILES: [&str; 1] = [".netrc"];

/// Which of the user's logins the copies of their settings hold.
#[derive(Clone, Copy)]
pub enum Logins<'a> {
    All,
    /// Only lines that take theirs from one of these variables.
    From(&'a [String]),
}

/// Writes a private home's shell profiles, with this `PATH`, and its copies of the user's settings.
pub fn populate_home(home: &Path, path: &str) -> Result<()> {
    // Codex runs each command in a login shell, whose system profile resets PATH.
    for profile in [".profile", ".zprofile"] {
        fs::write_nofollow(home, profile, format!("export PATH={}\n", text::shell_word(path)))?;
    }
    fs::write_nofollow(home, ".gitconfig", ADAPTERS.text("templates/workspace.gitconfig"))?;
    copy_settings(home, Logins::From(&[]))
}

pub fn copy_settings(home: &Path, logins: Logins<'_>) -> Result<()> {
    for file in users_settings() {
        let theirs = read(&file.source);
        let had_one = theirs.is_some();
        let given = match logins {
            Logins::All => theirs.inspect(|text| mask::learn_from_file(text)),
            Logins::From(_) if is_login_file(file.name) => None,
            Logins::From(granted) => theirs.and_then(|text| logins::without(&text, granted)),
        };
        match language::ALL.iter().fold(given, |text, language| language.adapt_settings(file.name, text)) {
            Some(text) => fs::write_nofollow(home, file.name, text)?,
            None if had_one => drop(fs::clear_path(home, file.name)?),
            None => {}
        }
    }
    Ok(())
}

/// The user's files that hold a login, each with its text.
pub fn files_with_logins() -> Vec<(PathBuf, String)> {
    let with_text = users_settings().into_iter().filter_map(|file| Some((read(&file.source)?, file)));
    let with_logins = with_text.filter(|(text, file)| is_login_file(file.name) || logins::are_in(text));
    with_logins.map(|(text, file)| (file.source, text)).collect()
}

/// The user's settings as a private home gets them, in one text.
pub fn all_settings() -> String {
    let settings = users_settings().into_iter().filter(|file| !is_login_file(file.name));
    settings.filter_map(|file| logins::without(&read(&file.source)?, &[])).collect()
}

/// Whether a settings file can be read, and has nothing that looks secret.
pub fn is_free_of_secrets(path: &Path) -> bool {
    read(path).is_some_and(|text| !logins::are_in(&text))
}

fn login_files() -> impl Iterator<Item = &'static str> {
    language::each(|language| language.sandbox().login_files).chain(LOGIN_FILES)
}

fn is_login_file(name: &str) -> bool {
    login_files().any(|file| file == name)
}

fn users_settings() -> Vec<SettingsFile> {
    let mut files: Vec<SettingsFile> = language::ALL.iter().flat_map(|language| language.movable_settings()).collect();
    let Some(home) = env::home() else { return files };
    for name in language::each(|language| language.sandbox().home_settings).chain(SETTINGS).chain(login_files()) {
        if files.iter().all(|moved| moved.name != name) {
            files.push(SettingsFile { source: home.join(name), name });
        }
    }
    files
}

/// Reads one of the user's settings files. A checkout does without one that cannot be read.
pub fn read(path: &Path) -> Option<String> {
    Some(fs::read_text(path, 8 * fs::MIB).ok()??.content)
}
