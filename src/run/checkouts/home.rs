//! A checkout's private home: where the user's registries are, without the logins to them.

use std::path::{Path, PathBuf};

use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::host::mask::Mask;
use crate::host::{env, fs};

const SETTINGS: [&str; 6] =
    [".npmrc", ".yarnrc", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".tool-versions"];

pub fn populate_home(home: &Path, path: &str) -> Result<()> {
    // Codex runs each command in a login shell, whose system profile resets PATH.
    for profile in [".profile", ".zprofile"] {
        fs::write_nofollow(home, profile, format!("export PATH={}\n", crate::base::text::shell_word(path)))?;
    }
    fs::write_nofollow(home, ".gitconfig", ADAPTERS.text("templates/workspace.gitconfig"))?;
    let theirs = SETTINGS.map(|name| (name, env::home().map(|home| home.join(name))));
    for (name, path) in theirs.into_iter().chain([(".cargo/config.toml", cargo_config())]) {
        if let Some(text) = path.as_deref().and_then(read) {
            fs::write_nofollow(
                home,
                name,
                text.lines().filter(|line| !is_secret(line)).map(|line| format!("{line}\n")).collect::<String>(),
            )?;
        }
    }
    Ok(())
}

fn read(path: &Path) -> Option<String> {
    Some(fs::read_text(path, 8 * fs::MIB).ok()??.content)
}

fn is_secret(line: &str) -> bool {
    let key = line.split_once(['=', ' ']).map_or("", |(key, _)| key);
    Mask::is_secret_name(key.trim()) || Mask::default().apply(line) != line
}

fn cargo_config() -> Option<PathBuf> {
    Some(env::folder("CARGO_HOME", ".cargo")?.join("config.toml"))
}

pub fn cargo_config_without_secrets() -> Option<PathBuf> {
    cargo_config().filter(|path| read(path).is_some_and(|text| !text.lines().any(is_secret)))
}

/// Copies the crates that a lockfile names from the user's cache, so that they are not fetched again.
pub fn seed_crates(home: &Path, lockfile: &str) -> Result<()> {
    let Some(theirs) = env::folder("CARGO_HOME", ".cargo") else { return Ok(()) };
    let lock: serde_json::Value = toml::from_str(lockfile).unwrap_or_default();
    let is_plain = |text: &&str| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte))
    };
    for registry in fs::names_in(&theirs.join("registry/cache")) {
        let mut files = vec![format!("registry/index/{registry}/config.json")];
        for package in lock["package"].as_array().into_iter().flatten() {
            let [Some(name), Some(version)] = ["name", "version"].map(|key| package[key].as_str().filter(is_plain))
            else {
                continue;
            };
            files.push(format!("registry/cache/{registry}/{name}-{version}.crate"));
            let name = name.to_lowercase().replace('.', "");
            let shelf = match name.len() {
                length @ 0..3 => length.to_string(),
                3 => format!("3/{}", &name[..1]),
                _ => format!("{}/{}", &name[..2], &name[2..4]),
            };
            files.push(format!("registry/index/{registry}/.cache/{shelf}/{name}"));
        }
        for file in files.iter().filter(|file| theirs.join(file).is_file() && !home.join(".cargo").join(file).exists())
        {
            fs::copy(&theirs.join(file), &fs::clear_path(home, &format!(".cargo/{file}"))?)?;
        }
    }
    Ok(())
}
