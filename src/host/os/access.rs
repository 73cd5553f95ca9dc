//! Gives a file's owner back the right to read it.

use std::fs::Metadata;
use std::io;
use std::path::Path;

/// Lets the owner read a file, or list and enter a folder.
#[cfg(unix)]
pub fn let_owner_read(path: &Path, metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mode = metadata.permissions().mode();
    let needed = if metadata.is_dir() { 0o500 } else { 0o400 };
    if metadata.is_symlink() || mode & needed == needed {
        return Ok(());
    }
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode | needed))
}

#[cfg(windows)]
pub fn let_owner_read(_: &Path, _: &Metadata) -> io::Result<()> {
    Ok(())
}
