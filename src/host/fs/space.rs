//! Tells when a failure is due to a full disk, and says so.

use std::path::Path;

use crate::base::code::Code;
use crate::base::error::Error;
use crate::host::os;

/// A program that fails takes its half-written file away, so a disk that was full has a little room again.
const NEARLY_FULL_BYTES: u64 = 256 * 1024;
/// How the system, git and SQLite put it.
const SIGNS: [&str; 4] = ["No space left on device", "quota exceeded", "Out of diskspace", "disk is full"];

pub(super) fn disk_full(what_failed: &str) -> Error {
    Error::failed(Code::DiskFull, format!("the disk is full: {what_failed}"))
        .hint("free some space, then run the command again")
}

/// The failure of another program that writes in a folder. It may not say why a write failed, so the disk is asked too.
pub fn or_disk_full(error: Error, folder: &Path) -> Error {
    let says_so = SIGNS.iter().any(|sign| error.message.contains(sign));
    if says_so || os::free_bytes(folder).is_some_and(|free| free < NEARLY_FULL_BYTES) {
        return disk_full(&error.message);
    }
    error
}
