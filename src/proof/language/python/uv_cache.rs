//! uv's cache. It has a folder for each package of each index, whose links lead to the unpacked wheels.

use std::path::{Path, PathBuf};

use crate::host::{env, fs};
use crate::proof::language::facts::Cached;
use crate::proof::language::manifest::Format;
use crate::proof::language::manifest::tree::items;

pub fn of_lockfile(text: &str) -> Vec<Cached> {
    let usual = env::folder("XDG_CACHE_HOME", ".cache").map(|caches| caches.join("uv"));
    let Some(cache) = env::var("UV_CACHE_DIR").map(PathBuf::from).or(usual) else { return Vec::new() };
    let lock = Format::Toml.parse(text).unwrap_or_default();
    let indexes = indexes_in(&cache);
    let mut paths = Vec::new();
    for package in items(&lock["package"]) {
        let (Some(name), Some(version)) = (package["name"].as_str(), package["version"].as_str()) else { continue };
        for folder in indexes.iter().map(|index| index.join(name)) {
            let entries = fs::names_in(&cache.join(&folder));
            for entry in entries.iter().filter(|entry| entry.starts_with(&format!("{version}-"))) {
                paths.extend(unpacked_wheel(&cache.join(&folder).join(entry)));
                paths.push(folder.join(entry));
            }
        }
    }
    Cached::among(Some(cache), ".cache/uv", paths)
}

/// Each index's folder of wheels, in each version of the cache's layout.
fn indexes_in(cache: &Path) -> Vec<PathBuf> {
    let mut indexes = Vec::new();
    for layout in fs::names_in(cache).iter().filter(|name| name.starts_with("wheels-v")).map(Path::new) {
        indexes.push(layout.join("pypi"));
        let others = layout.join("index");
        indexes.extend(fs::names_in(&cache.join(&others)).iter().map(|index| others.join(index)));
    }
    indexes
}

/// Where a link leads, from the top of the cache.
fn unpacked_wheel(link: &Path) -> Option<PathBuf> {
    let target = link.read_link().ok()?;
    let archives = target.parent()?.file_name()?;
    Some(Path::new(archives).join(target.file_name()?))
}
