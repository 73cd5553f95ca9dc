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
    let replace = || {
        let staged = stage(path, bytes.as_ref(), 0o666)?;
        if let Ok(metadata) = path.metadata() {
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        staged.persist(path).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|cause| failure("write", path, &cause))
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

fn stage(path: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let create = |random_letters| {
        let mut builder = tempfile::Builder::new();
        os::permissions(mode).map(|permissions| builder.permissions(permissions));
        builder.prefix(STAGING).rand_bytes(random_letters).tempfile_in(folder)
    };
    // The usual name is always the same, so that the next write clears what a killed one left. A live one is locked.
    let usual = folder.join(STAGING);
    let is_ours = |file: &File| file.try_lock().is_ok() && os::is_file_at(file, &usual);
    if let Some(_left) = os::open(&usual).ok().filter(is_ours) {
        fs::remove_file(&usual)?;
    }
    let mut file = match cfg!(unix).then(|| create(0)) {
        Some(Ok(file)) if is_ours(file.as_file()) => file,
        Some(Ok(mut taken_from_us)) => {
            taken_from_us.disable_cleanup(true);
            create(6)?
        }
        _ => create(6)?,
    };
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    to.parent().map_or(Ok(()), make_dir)?;
    fs::rename(from, to).map_err(|cause| failure("move", from, &cause))
}

pub fn link(target: &Path, link: &Path) -> Result<()> {
    link.parent().map_or(Ok(()), make_dir)?;
    os::link(target, link).map_err(|cause| failure("create", link, &cause))
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove_with_empty_folders(path: &Path, root: &Path) -> Result<()> {
    remove(path)?;
    let _ = path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
    Ok(())
}
