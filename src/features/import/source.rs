//! A file or a folder to import, and how it is read and named.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec;
use crate::store::queue;

const MAX_TRACKER_BYTES: u64 = 32 * fs::MIB;

#[derive(Clone)]
pub struct Source<'p> {
    pub project: &'p Project,
    pub path: PathBuf,
}

impl<'p> Source<'p> {
    /// Opens the source at a path, following links. A link to a file keeps its own name.
    pub fn at(project: &'p Project, path: &Path) -> Result<Self> {
        if let (Some(folder), Some(name)) = (path.parent(), path.file_name())
            && path.is_symlink()
            && !path.is_dir()
        {
            return Ok(Self { project, path: fs::canonical(folder)?.join(name) });
        }
        Ok(Self { project, path: fs::canonical(path)? })
    }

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

    /// The path to print. A spec is tracked, so it names a source outside the project by its last two parts only.
    pub fn shown(&self) -> String {
        if self.path.starts_with(&self.project.root) {
            return self.project.relative(&self.path);
        }
        format!("{}/{}", self.parent().name(), self.name())
    }

    /// What the folder holds, in natural order, without hidden entries.
    pub fn children(&self) -> Vec<Self> {
        let mut names = fs::names_in(&self.path);
        names.sort_by(|left, right| natord::compare(left, right));
        names.iter().filter(|name| !name.starts_with('.')).map(|name| self.join(name)).collect()
    }

    /// The file's text, which is empty if there is no such file.
    pub fn text(&self) -> Result<String> {
        let content = self.text_up_to(spec::MAX_BYTES)?;
        if !self.is_markdown() {
            return Ok(content);
        }
        // Pasted text brings colour codes and no-break spaces, which would hide a heading or a list's marker.
        Ok(text::inert(&content).replace('\u{a0}', " "))
    }

    /// The text of a file that holds all of a tracker's items, finished ones too.
    pub fn tracker_text(&self) -> Result<String> {
        self.text_up_to(MAX_TRACKER_BYTES)
    }

    fn text_up_to(&self, limit: u64) -> Result<String> {
        let text = fs::read_text(&self.path, limit).map_err(|finding| finding.at(&self.shown()))?;
        Ok(text.map(|text| text.with_lf()).unwrap_or_default())
    }

    /// The file's text in lower case, to guess its format by. A file that cannot be read looks like no format.
    pub fn text_to_guess_by(&self) -> String {
        self.text().unwrap_or_default().to_lowercase()
    }

    pub fn is_markdown(&self) -> bool {
        queue::is_markdown(&self.name()) && !self.path.is_dir()
    }
}
