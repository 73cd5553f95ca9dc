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

pub fn changed_since(path: &Path, time: std::time::SystemTime) -> bool {
    path.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|changed| changed >= time)
}
