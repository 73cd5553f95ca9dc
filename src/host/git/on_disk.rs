//! Looks at a checkout's files without git. Any of them may be huge, unreadable, a link or a named pipe.

use std::fs::FileType;
use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path};

use crate::host::os;
pub use crate::host::os::let_owner_read;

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
    let mut bytes = Vec::new();
    open(file)?.take(limit).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn open(file: &Path) -> Option<impl BufRead> {
    if !file.symlink_metadata().ok()?.is_file() {
        return None;
    }
    os::open(file).ok().map(BufReader::new)
}

/// Whether two files hold the same bytes, or two links lead to the same place. What cannot be read differs.
pub fn are_alike(one: &Path, other: &Path) -> bool {
    if let Ok(target) = one.read_link() {
        return other.read_link().is_ok_and(|other| other == target);
    }
    let (Some(mut one), Some(mut other)) = (open(one), open(other)) else { return false };
    loop {
        let (Ok(left), Ok(right)) = (one.fill_buf(), other.fill_buf()) else { return false };
        let shared = left.len().min(right.len());
        if shared == 0 || left[..shared] != right[..shared] {
            return left.is_empty() && right.is_empty();
        }
        one.consume(shared);
        other.consume(shared);
    }
}
