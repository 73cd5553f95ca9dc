//! Where a check runs: what turns the paths that a runner gives into ids that are the same in every checkout.

use std::path::{Path, PathBuf};

use crate::host::fs;

#[derive(Debug, Clone, Default)]
pub struct Site {
    /// The project's folder.
    pub directory: PathBuf,
    /// A folder for this one check, outside the project, in which it may write.
    pub scratch: PathBuf,
    /// The project's folder with no link in its path, as most runners name it.
    real_directory: PathBuf,
}

impl Site {
    pub fn new(directory: &Path, scratch: &Path) -> Self {
        let real = |path: &Path| fs::canonical(path).unwrap_or_else(|_| path.to_owned());
        Self { directory: directory.to_owned(), scratch: real(scratch), real_directory: real(directory) }
    }

    /// Takes the project's folder out of a test's name, where a parameter has put it.
    pub fn make_portable(&self, name: &mut String) {
        for folder in [&self.directory, &self.real_directory] {
            if let Some(folder) = folder.parent().and(folder.to_str())
                && name.contains(folder)
            {
                *name = name.replace(folder, ".");
            }
        }
    }

    /// A path from the project's folder, written with `/`.
    pub fn relative(&self, path: &str) -> String {
        let path = Path::new(path.strip_prefix("file://").unwrap_or(path));
        let shown = |path: &Path| fs::with_slashes(path.to_string_lossy().into_owned());
        if !path.has_root() {
            return shown(path.strip_prefix(".").unwrap_or(path));
        }
        if let Ok(below) = path.strip_prefix(&self.directory) {
            return shown(below);
        }
        for (steps_up, above) in self.real_directory.ancestors().enumerate() {
            if let Ok(below) = path.strip_prefix(above) {
                return format!("{}{}", "../".repeat(steps_up), shown(below));
            }
        }
        shown(path)
    }
}
