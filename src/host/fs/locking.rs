//! Locks on folders, shared between processes.

use std::fs::File;
use std::path::Path;

use super::error::failure;
use crate::base::error::Result;
use crate::host::os;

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
