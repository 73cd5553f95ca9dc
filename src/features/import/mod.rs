//! Import: work that was written down elsewhere becomes inbox specs. None is grilled, and no source is changed.
//!
//! None gets a check either: anybody can write a source, and a check is a command that the user would run.

mod backlog;
mod filing;
mod github;
mod markdown;
mod openspec;
mod plain;
mod ralph;
mod spec_kit;

use std::path::{Path, PathBuf};

pub use filing::{Imported, import};
pub use github::{from_issue, issue_id};
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::factory::Draft;
use crate::host::fs;
use crate::spec;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lowercase")]
pub enum Format {
    OpenSpec,
    SpecKit,
    Backlog,
    Ralph,
    Github,
    Markdown,
}

/// One piece of work, as its source has it.
#[derive(Debug, Default)]
struct Item {
    /// Names it for good, so that a second import knows it.
    key: String,
    /// The keys of those that it waits for.
    after: Vec<String>,
    is_done: bool,
    draft: Draft,
    unmapped: Vec<String>,
}

/// A file or a folder to import.
#[derive(Clone)]
struct Source<'p> {
    project: &'p Project,
    path: PathBuf,
}

impl Source<'_> {
    fn join(&self, name: &str) -> Self {
        Self { path: self.path.join(name), ..*self }
    }

    fn parent(&self) -> Self {
        Self { path: self.path.parent().unwrap_or(&self.path).to_owned(), ..*self }
    }

    fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A spec is tracked, so it names a source outside the project by its last two parts only.
    fn shown(&self) -> String {
        if self.path.starts_with(&self.project.root) {
            return self.project.relative(&self.path);
        }
        format!("{}/{}", self.parent().name(), self.name())
    }

    fn children(&self) -> Vec<Self> {
        let mut names = fs::names_in(&self.path);
        names.sort_by(|left, right| natord::compare(left, right));
        names.iter().filter(|name| !name.starts_with('.')).map(|name| self.join(name)).collect()
    }

    /// Empty if there is no such file.
    fn text(&self) -> Result<String> {
        let text = fs::read_text(&self.path, spec::MAX_BYTES).map_err(|finding| finding.at(&self.shown()))?;
        Ok(text.map(|text| text.with_lf()).unwrap_or_default())
    }

    fn is_markdown(&self) -> bool {
        crate::store::queue::is_markdown(&self.name()) && !self.path.is_dir()
    }

    /// One piece of work, or a folder that holds several, each with its format.
    fn pieces(&self, given: Option<Format>) -> Vec<(Self, Format)> {
        let is_openspec = |folder: &Self| folder.has("proposal.md") || folder.has(".openspec.yaml");
        let name = self.name().to_lowercase();
        let one = |source: &Self, format| vec![(source.clone(), given.unwrap_or(format))];
        if !self.path.is_dir() {
            return match name.as_str() {
                _ if given == Some(Format::Markdown) => one(self, Format::Markdown),
                "proposal.md" => one(&self.parent(), Format::OpenSpec),
                "spec.md" if spec_kit::is_feature(self) => one(&self.parent(), Format::SpecKit),
                _ if name.ends_with(".json") => one(self, Format::Ralph),
                _ => one(self, if backlog::is_task(self) { Format::Backlog } else { Format::Markdown }),
            };
        }
        if is_openspec(self) {
            return one(self, Format::OpenSpec);
        }
        if spec_kit::is_feature(&self.join("spec.md")) {
            return one(self, Format::SpecKit);
        }
        if let Some(inner) = ["changes", "tasks", "prd.json"].into_iter().find(|name| self.has(name)) {
            return self.join(inner).pieces(given);
        }
        let is_work = |child: &&Self| {
            let is_note = child.name().eq_ignore_ascii_case("readme.md");
            (child.is_markdown() && !is_note) || is_openspec(child) || spec_kit::is_feature(&child.join("spec.md"))
        };
        self.children().iter().filter(is_work).flat_map(|child| child.pieces(given)).collect()
    }
}

/// What each piece of a source gave. One that cannot be read hides no other.
fn read(project: &Project, cwd: &Path, typed: &str, given: Option<Format>) -> Vec<Result<Vec<Item>>> {
    if given == Some(Format::Github) || (github::is_reference(typed) && !cwd.join(typed).exists()) {
        return vec![github::read(cwd, typed).map(|item| vec![item])];
    }
    // A link to a file keeps its own name.
    let named = cwd.join(typed);
    let located = named.parent().zip(named.file_name()).filter(|_| named.is_symlink() && !named.is_dir());
    let pieces =
        match located.map_or_else(|| fs::canonical(&named), |(folder, name)| Ok(fs::canonical(folder)?.join(name))) {
            Ok(path) => Source { project, path }.pieces(given),
            Err(error) => return vec![Err(error)],
        };
    if pieces.is_empty() {
        let hint = "name an OpenSpec change, a Spec Kit feature, Backlog.md tasks, a prd.json, or markdown";
        return vec![Err(Error::usage(Code::NothingToImport, format!("there is no work in {typed}")).hint(hint))];
    }
    let read_piece = |(source, format): &(Source<'_>, Format)| match format {
        Format::OpenSpec => openspec::read(source).map(|item| vec![item]),
        Format::SpecKit => spec_kit::read(source),
        Format::Backlog => backlog::read(source).map(|item| vec![item]),
        Format::Ralph => ralph::read(source),
        Format::Markdown | Format::Github => plain::read(source).map(|item| vec![item]),
    };
    pieces.iter().map(read_piece).collect()
}
