//! The files in a checkout, whatever git makes of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::output::{self, Patterns};
use crate::base::error::Result;
use crate::host::fs;

/// Files, links and the `.git` of each nested repository, by path from the top of the checkout.
pub type Inventory = BTreeMap<PathBuf, Stamp>;

/// What changes when a file is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    nanoseconds: u64,
}

/// Lists all but the checkout's own `.git`, what is `declared` to be output, and tools' own folders.
///
/// It makes what it finds readable, since git passes over a folder that it cannot open.
pub fn take(root: &Path, declared: &Patterns, is_work_folder: &dyn Fn(&Path) -> bool) -> Result<Inventory> {
    let mut inventory = Inventory::new();
    let mut unvisited = vec![PathBuf::new()];
    while let Some(path) = unvisited.pop() {
        let place = root.join(&path);
        let unreadable = |cause: std::io::Error| fs::failure("read", &place, &cause);
        let metadata = match place.symlink_metadata() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => continue,
            found => found.map_err(unreadable)?,
        };
        fs::let_owner_read(&place, &metadata).map_err(unreadable)?;
        if metadata.is_file() || metadata.is_symlink() || path.ends_with(".git") {
            let age = metadata.modified().map_err(unreadable)?.duration_since(UNIX_EPOCH).unwrap_or_default();
            inventory.insert(path, Stamp { bytes: metadata.len(), nanoseconds: age.as_nanos() as u64 });
        } else if metadata.is_dir() && (is_work_folder(&path) || !output::is_tool_folder(root, &path)) {
            for entry in place.read_dir().map_err(unreadable)? {
                let inner = path.join(entry.map_err(unreadable)?.file_name());
                if inner != Path::new(".git") && !declared.names(&inner) {
                    unvisited.push(inner);
                }
            }
        }
    }
    Ok(inventory)
}

/// Copies a file with its time, or a link as a link.
pub fn copy_entry(from: &Path, to: &Path) -> Result<()> {
    match from.read_link() {
        Ok(target) => fs::link(&target, to),
        Err(_) => fs::copy(from, to),
    }
}

/// Copies a file or a folder from one root to the same place in another. A link inside a folder stays a link.
pub fn copy_tree(from: &Path, top: impl AsRef<Path>, to: &Path) -> Result<()> {
    let top = from.join(top);
    for entry in walkdir::WalkDir::new(&top) {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(&top).to_owned();
            let cause = error.into_io_error().unwrap_or_else(|| std::io::Error::other("it is a loop of links"));
            fs::failure("copy", &path, &cause)
                .hint("make it readable, or take it out of `copy` in factory/factory.toml")
        })?;
        let Ok(path) = entry.path().strip_prefix(from) else { continue };
        if entry.depth() > 0 && entry.path_is_symlink() {
            copy_entry(entry.path(), &fs::clear_path(to, path)?)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), &fs::clear_path(to, path)?)?;
        }
    }
    Ok(())
}
