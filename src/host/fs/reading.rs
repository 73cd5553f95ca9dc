//! Reads files, up to a limit.

use std::io;
use std::io::{ErrorKind, Read};
use std::path::Path;

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::text::Text;
use crate::host::os;

pub const MIB: u64 = 1 << 20;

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

/// The end of a regular file, as text. `None` if it cannot be read.
pub fn read_end(path: &Path, length: u64) -> Option<String> {
    use std::io::{Seek, SeekFrom};
    let size = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let mut file = std::fs::File::open(path).ok()?;
    file.seek(SeekFrom::Start(size.saturating_sub(length))).ok()?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn changed_since(path: &Path, time: std::time::SystemTime) -> bool {
    path.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|changed| changed >= time)
}

/// Whether two files hold the same bytes, or two links name the same target. One that cannot be read is like no other.
pub fn same_content(left: &Path, right: &Path) -> bool {
    let (Ok(of_left), Ok(of_right)) = (left.symlink_metadata(), right.symlink_metadata()) else { return false };
    if of_left.is_symlink() && of_right.is_symlink() {
        return left.read_link().is_ok_and(|target| right.read_link().is_ok_and(|other| other == target));
    }
    of_left.is_file()
        && of_right.is_file()
        && of_left.len() == of_right.len()
        && same_bytes(left, right).unwrap_or(false)
}

fn same_bytes(left: &Path, right: &Path) -> io::Result<bool> {
    let next_piece = |file: &std::fs::File| {
        let mut piece = Vec::new();
        file.take(MIB).read_to_end(&mut piece).map(|_| piece)
    };
    let left = os::open(left)?;
    let right = os::open(right)?;
    loop {
        let piece = next_piece(&left)?;
        if piece != next_piece(&right)? {
            return Ok(false);
        }
        if piece.is_empty() {
            return Ok(true);
        }
    }
}
