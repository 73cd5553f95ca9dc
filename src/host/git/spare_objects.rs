//! A temporary folder that takes a repository's new objects, and borrows its old ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tempfile::TempDir;

use crate::base::error::Result;
use crate::host::fs;

/// The folder for these objects. All who hold it at one time share it, so that one can read a tree that another wrote.
pub(super) fn beside(objects: &Path) -> Result<Arc<TempDir>> {
    static IN_USE: Mutex<BTreeMap<PathBuf, Weak<TempDir>>> = Mutex::new(BTreeMap::new());
    let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(spare) = in_use.get(objects).and_then(Weak::upgrade) {
        return Ok(spare);
    }
    let spare = Arc::new(fs::temp_dir("loop-factory-objects-")?);
    fs::write_nofollow(spare.path(), "info/alternates", objects.as_os_str().as_encoded_bytes())?;
    in_use.insert(objects.to_owned(), Arc::downgrade(&spare));
    Ok(spare)
}
