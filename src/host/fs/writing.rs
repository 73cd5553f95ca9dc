//! Writes that are whole or absent whenever the process dies.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::{fs, io};

use tempfile::NamedTempFile;

use super::error::failure;
use super::folders::make_dir;
use super::untrusted::remove;
use crate::base::error::Result;
use crate::host::os;

const STAGING: &str = ".loop-factory.tmp";

/// Replaces a file in one step, keeping its permissions.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref()).map_err(|cause| failure("write", path, &cause))
}

/// Replaces a user's file. If it is a link, it stays one.
pub fn write_through_link(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write(&super::paths::canonical(path).unwrap_or_else(|_| path.to_owned()), bytes)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let staged = stage(path, bytes, 0o666)?;
    if let Ok(metadata) = path.metadata() {
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.persist(path)?;
    Ok(())
}

/// Writes a file unless it exists, and says whether it did.
pub fn create(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    create_with_mode(path, bytes.as_ref(), 0o666)
}

pub fn create_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let staged = stage(path, bytes, mode).map_err(|cause| failure("write", path, &cause))?;
    match staged.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(error) if error.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(failure("write", path, &error.error)),
    }
}

/// Writes the bytes to disk in a temporary file beside the path.
fn stage(path: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = staging_file(folder, mode)?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}

/// An empty file in the folder that no other writer has.
///
/// The usual name is always the same, so that the next write clears what a killed one left. A live one is locked.
fn staging_file(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let usual = folder.join(STAGING);
    if let Ok(left_behind) = os::open(&usual)
        && claim(&left_behind, &usual)
    {
        fs::remove_file(&usual)?;
    }
    if cfg!(unix)
        && let Ok(mut file) = temp_file(folder, mode, 0)
    {
        if claim(file.as_file(), &usual) {
            return Ok(file);
        }
        // Another writer took it for a leftover, so the name is theirs.
        file.disable_cleanup(true);
    }
    temp_file(folder, mode, 6)
}

/// Locks an open file, and says whether it is ours alone and still at that path.
fn claim(file: &File, path: &Path) -> bool {
    file.try_lock().is_ok() && os::is_file_at(file, path)
}

fn temp_file(folder: &Path, mode: u32, random_letters: usize) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = os::permissions(mode) {
        builder.permissions(permissions);
    }
    builder.prefix(STAGING).rand_bytes(random_letters).tempfile_in(folder)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    if let Some(folder) = to.parent() {
        make_dir(folder)?;
    }
    fs::rename(from, to).map_err(|cause| failure("move", from, &cause))
}

/// Moves a file or a link to a place where there is at most a tree of empty folders, on any file system.
pub fn move_file(from: &Path, to: &Path) -> Result<()> {
    if to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        for folder in walkdir::WalkDir::new(to).contents_first(true).into_iter().flatten() {
            fs::remove_dir(folder.path()).map_err(|cause| failure("remove", folder.path(), &cause))?;
        }
    }
    let folder = to.parent().unwrap_or(Path::new("."));
    make_dir(folder)?;
    let moved = match fs::rename(from, to) {
        Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
            copy_whole(from, folder, to).and_then(|()| fs::remove_file(from))
        }
        renamed => renamed,
    };
    moved.map_err(|cause| failure("write", to, &cause))
}

/// Gives a file that is about to be replaced a second name. Where it can have only one, it is moved there.
pub fn link_or_move(from: &Path, to: &Path) -> Result<()> {
    make_dir(to.parent().unwrap_or(Path::new(".")))?;
    fs::hard_link(from, to).or_else(|_| move_file(from, to))
}

/// Copies a file or a link into a folder, where it appears in one step.
fn copy_whole(from: &Path, folder: &Path, to: &Path) -> io::Result<()> {
    if let Ok(target) = from.read_link() {
        return os::link(&target, to);
    }
    let mut copy = staging_file(folder, 0o600)?;
    io::copy(&mut File::open(from)?, copy.as_file_mut())?;
    copy.as_file().set_permissions(from.metadata()?.permissions())?;
    copy.persist(to)?;
    Ok(())
}

pub fn link(target: &Path, link: &Path) -> Result<()> {
    if let Some(folder) = link.parent() {
        make_dir(folder)?;
    }
    os::link(target, link).map_err(|cause| failure("create", link, &cause))
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove_with_empty_folders(path: &Path, root: &Path) -> Result<()> {
    remove(path)?;
    remove_empty_folders(path, root);
    Ok(())
}

/// Removes a folder and those above it, up to `root`, for as long as they are empty.
pub fn remove_empty_folders(path: &Path, root: &Path) {
    for folder in path.ancestors().take_while(|folder| *folder != root) {
        if fs::remove_dir(folder).is_err_and(|cause| cause.kind() != ErrorKind::NotFound) {
            break;
        }
    }
}
