//! A temp folder with a short path, for the sandboxes that cannot show a folder under another name.

use std::path::{Path, PathBuf};

use crate::host::fs;

/// The folder is removed when this is dropped.
pub struct ShortTemp {
    folder: PathBuf,
    is_link: bool,
}

impl ShortTemp {
    /// With `kept_in`, it is only a link to that folder.
    pub(super) fn new(kept_in: Option<&Path>) -> Option<Self> {
        // Not the user's own temp folder, which on macOS takes half of what a socket's path can hold.
        let all = fs::canonical(Path::new("/tmp")).ok()?;
        let short = Self { folder: fs::temp_dir_in(&all, "lf-").ok()?.keep(), is_link: kept_in.is_some() };
        fs::make_private_dir(&short.folder).ok()?;
        if let Some(kept_in) = kept_in {
            fs::link(kept_in, &short.path()).ok()?;
        }
        Some(short)
    }

    pub fn path(&self) -> PathBuf {
        if self.is_link { self.folder.join("t") } else { self.folder.clone() }
    }
}

impl Drop for ShortTemp {
    fn drop(&mut self) {
        let _ = fs::remove(&self.folder);
    }
}
