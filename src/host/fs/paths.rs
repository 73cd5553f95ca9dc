//! Turns a path from one form into another.

use std::path::{Component, Path, PathBuf};

use crate::base::code::Code;
use crate::base::error::{Error, Result};

/// A relative path as records hold it.
pub fn with_slashes(path: String) -> String {
    if cfg!(windows) { path.replace('\\', "/") } else { path }
}

/// The path with no `..` in it. Each takes away the name before it, whether or not that exists.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

pub fn canonical(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).map_err(|cause| {
        Error::usage(Code::NoSuchPath, format!("cannot find {}: {cause}", path.display())).hint("check the path")
    })
}
