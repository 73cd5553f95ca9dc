//! Work in a folder that a sandboxed command has had, where any path may now be a link to the user's files.

use std::fs;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::error::failure;
use super::folders::{make_dir, restrict_to_owner};
use crate::base::error::Result;
use crate::host::os;

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            make_removable(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    match removed {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(failure("remove", path, &cause)),
        _ => Ok(()),
    }
}

/// Makes every folder below this one writable, since some tools leave their caches read-only.
fn make_removable(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = restrict_to_owner(&folder);
        let Ok(entries) = folder.read_dir() else { continue };
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            }
        }
    }
}

/// Clears a path below `root`, so that there are only real folders above it, and nothing at it.
pub fn clear_path(root: &Path, relative: impl AsRef<Path>) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for name in relative.as_ref().iter().filter(|name| *name != ".") {
        if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            remove(&path)?;
            make_dir(&path)?;
        }
        path.push(name);
    }
    remove(&path)?;
    Ok(path)
}

/// Writes a file that need not survive a crash.
pub fn write_nofollow(root: &Path, relative: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
    let path = clear_path(root, relative)?;
    fs::write(&path, bytes).map_err(|cause| failure("write", &path, &cause))
}

/// Writes a new file that need not survive a crash, unless something has that name.
pub fn create_unsynced(path: &Path, text: &str, mode: u32) -> Result<()> {
    let created = File::create_new(path).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        os::permissions(mode).map_or(Ok(()), |permissions| file.set_permissions(permissions))
    });
    match created {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(failure("write", path, &cause)),
        _ => Ok(()),
    }
}

/// The same as [`write_nofollow`], for a file that is there, and may be a program.
pub fn rewrite_nofollow(root: &Path, relative: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
    let path = root.join(relative);
    let was = path.symlink_metadata().ok().filter(|found| found.is_file());
    write_nofollow(root, relative, bytes)?;
    let Some(was) = was else { return Ok(()) };
    fs::set_permissions(&path, was.permissions()).map_err(|cause| failure("write", &path, &cause))
}

/// Copies a file and keeps its time, by which git and build tools know what to trust.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied = fs::copy(from, to).and_then(|_| {
        File::options().read(true).write(cfg!(windows)).open(to)?.set_modified(from.metadata()?.modified()?)
    });
    copied.map_err(|cause| failure("copy", from, &cause))
}

/// The start of a regular file that a command left below `root`, unless a link leads to it.
pub fn read_nofollow(root: &Path, relative: &str, limit: u64) -> Option<String> {
    let path = root.join(relative);
    let direct = path.ancestors().take_while(|step| *step != root).all(|step| !step.is_symlink());
    if !direct || !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(&path).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
