//! npm's cache, in which a package's archive is stored under the digest that the lockfile gives.

use std::path::Path;

use base64::prelude::*;
use serde_json::Value;

use crate::base::error::Result;
use crate::host::{env, fs};

/// Copies the lockfile's archives from the user's cache to that of a private home.
pub fn seed(home: &Path, lockfile: &str) -> Result<()> {
    let Some(theirs) = env::folder("npm_config_cache", ".npm") else { return Ok(()) };
    let Ok(lock) = serde_json::from_str::<Value>(lockfile) else { return Ok(()) };
    for package in lock["packages"].as_object().into_iter().flat_map(|packages| packages.values()) {
        let Some(file) = package["integrity"].as_str().and_then(archive_of) else { continue };
        if theirs.join(&file).is_file() && !home.join(".npm").join(&file).exists() {
            fs::copy(&theirs.join(&file), &fs::clear_path(home, format!(".npm/{file}"))?)?;
        }
    }
    Ok(())
}

fn archive_of(integrity: &str) -> Option<String> {
    let digest = hex::encode(BASE64_STANDARD.decode(integrity.strip_prefix("sha512-")?).ok()?);
    Some(format!("_cacache/content-v2/sha512/{}/{}/{}", digest.get(..2)?, digest.get(2..4)?, digest.get(4..)?))
}
