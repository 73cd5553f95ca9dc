//! A file or a folder to import, and how it is read and named.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec;

/// A file or a folder to import.
#[derive(Clone)]
pub struct Source<'p> {
    pub project: &'p Project,
    pub path: PathBuf,
}

impl Source<'_> {
    pub fn join(&self, name: &str) -> Self {
        Self { path: self.path.join(name), ..*self }
    }

    pub fn parent(&self) -> Self {
        Self { path: self.path.parent().unwrap_or(&self.path).to_owned(), ..*self }
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A spec is tracked, so it names a source outside the project by its last two parts only.
    pub fn shown(&self) -> String {
        if self.path.starts_with(&self.project.root) {
            return self.project.relative(&self.path);
        }
        format!("{}/{}", self.parent().name(), self.name())
    }

    pub fn children(&self) -> Vec<Self> {
        let mut names = fs::names_in(&self.path);
        names.sort_by(|left, right| natord::compare(left, right));
        names.iter().filter(|name| !name.starts_with('.')).map(|name| self.join(name)).collect()
    }

    /// Empty if there is no such file.
    pub fn text(&self) -> Result<String> {
        let text = fs::read_text(&self.path, spec::MAX_BYTES).map_err(|finding| finding.at(&self.shown()))?;
        Ok(text.map(|text| text.with_lf()).unwrap_or_default())
    }

    pub fn is_markdown(&self) -> bool {
        crate::store::queue::is_markdown(&self.name()) && !self.path.is_dir()
    }
}
