//! Finds the pieces of work in a source, and gives each to the reader of its format.

use std::path::Path;

use super::format::Format;
use super::item::Item;
use super::source::Source;
use super::{backlog, github, openspec, plain, ralph, spec_kit};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::host::fs;

impl Source<'_> {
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
pub fn read(project: &Project, cwd: &Path, typed: &str, given: Option<Format>) -> Vec<Result<Vec<Item>>> {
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
