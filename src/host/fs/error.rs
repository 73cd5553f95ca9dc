//! The error for a file operation that failed.

use std::io;
use std::path::Path;

use super::space::disk_full;
use crate::base::code::Code;
use crate::base::error::Error;

pub fn failure(action: &str, path: &Path, cause: &io::Error) -> Error {
    let message = format!("cannot {action} {}: {cause}", path.display());
    if matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
        return disk_full(&message);
    }
    Error::failed(Code::Io, message).hint("check the permissions and the free space, then run the command again")
}
