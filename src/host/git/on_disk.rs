//! Looks at a checkout's files without git. Any of them may be huge, unreadable, a link or a named pipe.

use std::fs::FileType;
use std::io::Read;
use std::path::{Component, Path};

use crate::host::os;

/// Whether a file or a link is at this path, which stays below `root` and outside any `.git`.
pub(super) fn holds(root: &Path, path: &Path) -> bool {
    let is_plain = path.components().all(|step| matches!(step, Component::Normal(name) if name != ".git"));
    is_plain && kind_at(root, path).is_some_and(|kind| kind.is_file() || kind.is_symlink())
}

/// Whether a regular file is at this path.
pub(super) fn has_file(root: &Path, path: &Path) -> bool {
    kind_at(root, path).is_some_and(|kind| kind.is_file())
}

/// `None` if nothing is there, or if a link leads there.
fn kind_at(root: &Path, path: &Path) -> Option<FileType> {
    if path.ancestors().skip(1).any(|above| root.join(above).is_symlink()) {
        return None;
    }
    Some(root.join(path).symlink_metadata().ok()?.file_type())
}

/// A regular file's first bytes. `None` for anything else.
pub fn opening(file: &Path, limit: u64) -> Option<Vec<u8>> {
    if !file.symlink_metadata().ok()?.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    os::open(file).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
