//! The error for a file operation that failed.

use std::io;
use std::path::Path;

use crate::base::code::Code;
use crate::base::error::Error;

pub fn failure(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::failed(Code::Io, format!("cannot {action} {}: {cause}", path.display()))
        .hint("check the permissions and the free space, then run the command again")
}
