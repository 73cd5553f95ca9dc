//! Locks on folders, shared between processes.

use std::fs::File;
use std::path::Path;

use super::error::failure;
use crate::base::error::Result;
use crate::host::{os, verbose};

/// Sole or shared use of a folder, held until it is dropped or the process dies.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    /// Waits for use of a folder that others may share, and that nobody has alone meanwhile.
    pub fn shared(folder: &Path) -> Result<Self> {
        let cannot_lock = |cause| failure("lock", folder, &cause);
        let file = os::lock_handle(folder).map_err(cannot_lock)?;
        file.lock_shared().map_err(cannot_lock)?;
        Ok(Self(file))
    }
}

/// Waits for sole use of a folder.
pub fn lock(folder: &Path) -> Result<Lock> {
    let cannot_lock = |cause| failure("lock", folder, &cause);
    let file = os::lock_handle(folder).map_err(cannot_lock)?;
    if verbose::is_enabled() {
        if file.try_lock().is_ok() {
            return Ok(Lock(file));
        }
        tracing::debug!(target: verbose::LEASE, "waiting for the lock on {}", folder.display());
    }
    file.lock().map_err(cannot_lock)?;
    Ok(Lock(file))
}

/// Takes sole use of a folder, if nobody has it.
pub fn try_lock(folder: &Path) -> Option<Lock> {
    let file = os::lock_handle(folder).ok()?;
    file.try_lock().ok()?;
    Some(Lock(file))
}

pub fn is_locked(folder: &Path) -> bool {
    os::lock_handle(folder).is_ok_and(|file| file.try_lock_shared().is_err())
}
