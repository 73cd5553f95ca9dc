//! Bounded reads, and writes that are whole or absent whenever the process dies.

mod untrusted;

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tempfile::NamedTempFile;
pub use untrusted::{clear_path, copy, read_nofollow, remove, write_nofollow};

use super::os;
pub use super::os::is_runnable;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::text::Text;

pub const MIB: u64 = 1 << 20;

const STAGING: &str = ".loop-factory.tmp";

pub fn failure(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::failed(Code::Io, format!("cannot {action} {}: {cause}", path.display()))
        .hint("check the permissions and the free space, then run the command again")
}

/// A regular file's bytes, or `None` if it does not exist.
pub fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, Finding> {
    let unreadable = |cause: io::Error| {
        Finding::error(Code::Unreadable, 1, format!("cannot read the file: {cause}")).hint("check its permissions")
    };
    let file = match os::open(path) {
        Ok(file) => file,
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(cause) => return Err(unreadable(cause)),
    };
    let metadata = file.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(unreadable(io::Error::other("it is not a regular file")));
    }
    if metadata.len() > limit {
        let size = if limit < MIB { format!("{} KiB", limit / 1024) } else { format!("{} MiB", limit / MIB) };
        let message = format!("the file is larger than {size}");
        return Err(Finding::error(Code::TooLarge, 1, message).hint("move the bulk to a file of its own"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(Some(bytes))
}

pub fn read_text(path: &Path, limit: u64) -> Result<Option<Text>, Finding> {
    read(path, limit)?.map(Text::decode).transpose()
}

/// The names in a folder, sorted. A missing folder has none.
pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> = unsorted_names_in(folder).collect();
    names.sort();
    names
}

pub fn unsorted_names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// Removes a file, and the folders below `root` that this leaves empty.
pub fn remove_with_empty_folders(path: &Path, root: &Path) -> Result<()> {
    remove(path)?;
    let _ = path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
    Ok(())
}

/// Everything below a folder but hidden entries, without following links.
pub fn walk(folder: &Path, max_depth: usize) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> {
    let visible = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    walkdir::WalkDir::new(folder).min_depth(1).max_depth(max_depth).into_iter().filter_entry(visible)
}

pub fn changed_since(path: &Path, time: std::time::SystemTime) -> bool {
    path.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|changed| changed >= time)
}

/// A relative path as records hold it.
pub fn with_slashes(path: String) -> String {
    if cfg!(windows) { path.replace('\\', "/") } else { path }
}

/// Each `..` takes away the name before it, whether or not that exists.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}

pub fn make_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| failure("create", path, &cause))
}

pub fn canonical(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).map_err(|cause| {
        Error::usage(Code::NoSuchPath, format!("cannot find {}: {cause}", path.display())).hint("check the path")
    })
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

/// A folder that only its owner can enter.
pub fn make_private_dir(path: &Path) -> Result<()> {
    make_dir(path)?;
    keep_to_owner(path).map_err(|cause| failure("protect", path, &cause))
}

fn keep_to_owner(folder: &Path) -> io::Result<()> {
    os::permissions(0o700).map_or(Ok(()), |permissions| fs::set_permissions(folder, permissions))
}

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
    let is_ours = |file: &File| file.try_lock().is_ok() && os::is_named(file, &usual);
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

/// Held until dropped, or until the process dies.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

/// Waits for sole use of a folder.
pub fn lock(folder: &Path) -> Result<Lock> {
    let locked = os::lock_handle(folder).and_then(|file| file.lock().map(|()| file));
    locked.map(Lock).map_err(|cause| failure("lock", folder, &cause))
}

pub fn try_lock(folder: &Path) -> Option<Lock> {
    os::lock_handle(folder).ok().filter(|file| file.try_lock().is_ok()).map(Lock)
}

pub fn is_locked(folder: &Path) -> bool {
    os::lock_handle(folder).is_ok_and(|file| file.try_lock_shared().is_err())
}

pub fn link(target: &Path, link: &Path) -> Result<()> {
    link.parent().map_or(Ok(()), make_dir)?;
    os::link(target, link).map_err(|cause| failure("create", link, &cause))
}
