//! Lists and makes folders.

use std::path::Path;
use std::{fs, io};

use super::error::failure;
use crate::base::error::Result;
use crate::host::os;

/// The names in a folder, sorted. A missing folder has none.
pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> = unsorted_names_in(folder).collect();
    names.sort();
    names
}

pub fn unsorted_names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// Everything below a folder but hidden entries, without following links.
pub fn walk(folder: &Path, max_depth: usize) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> {
    let visible = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    walkdir::WalkDir::new(folder).min_depth(1).max_depth(max_depth).into_iter().filter_entry(visible)
}

pub fn make_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| failure("create", path, &cause))
}

pub fn temp_dir(prefix: &str) -> Result<tempfile::TempDir> {
    temp_dir_in(&std::env::temp_dir(), prefix)
}

pub fn temp_dir_in(folder: &Path, prefix: &str) -> Result<tempfile::TempDir> {
    make_dir(folder)?;
    tempfile::Builder::new()
        .prefix(prefix)
        .tempdir_in(folder)
        .map_err(|cause| failure("create a folder in", folder, &cause))
}

/// Makes a folder that only its owner can enter.
pub fn make_private_dir(path: &Path) -> Result<()> {
    make_dir(path)?;
    restrict_to_owner(path).map_err(|cause| failure("protect", path, &cause))
}

pub(super) fn restrict_to_owner(folder: &Path) -> io::Result<()> {
    match os::permissions(0o700) {
        Some(permissions) => fs::set_permissions(folder, permissions),
        None => Ok(()),
    }
}
