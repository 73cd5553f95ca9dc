//! Finds the pieces of work in a source, and gives each to the reader of its format.

use std::path::Path;

use super::format::Format;
use super::item::Item;
use super::source::Source;
use super::{backlog, github, openspec, plain, ralph, spec_kit};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;

/// A file or a folder that one reader takes whole.
struct Piece<'p> {
    source: Source<'p>,
    format: Format,
}

/// Reads each piece of a source. One that cannot be read hides no other.
pub fn read(project: &Project, cwd: &Path, typed: &str, given: Option<Format>) -> Vec<Result<Vec<Item>>> {
    let path = cwd.join(typed);
    if given == Some(Format::Github) || (github::is_reference(typed) && !path.exists()) {
        return vec![github::read(cwd, typed).map(|item| vec![item])];
    }
    let pieces = match Source::at(project, &path) {
        Ok(source) => pieces_in(source, given),
        Err(error) => return vec![Err(error)],
    };
    if pieces.is_empty() {
        let hint = "name an OpenSpec change, a Spec Kit feature, Backlog.md tasks, a prd.json, or markdown";
        return vec![Err(Error::usage(Code::NothingToImport, format!("there is no work in {typed}")).hint(hint))];
    }
    pieces.iter().map(|piece| read_as(given.unwrap_or(piece.format), &piece.source)).collect()
}

fn read_as(format: Format, source: &Source<'_>) -> Result<Vec<Item>> {
    match format {
        Format::OpenSpec => Ok(vec![openspec::read(source)?]),
        Format::SpecKit => spec_kit::read(source),
        Format::Backlog => Ok(vec![backlog::read(source)?]),
        Format::Ralph => ralph::read(source),
        Format::Markdown | Format::Github => Ok(vec![plain::read(source)?]),
    }
}

/// The source itself, or the several pieces that a folder holds, each with the format that it looks like.
fn pieces_in(source: Source<'_>, given: Option<Format>) -> Vec<Piece<'_>> {
    if !source.path.is_dir() {
        return vec![piece_of_file(source, given)];
    }
    if openspec::is_change(&source) {
        return vec![Piece { source, format: Format::OpenSpec }];
    }
    if spec_kit::is_feature(&source.join("spec.md")) {
        return vec![Piece { source, format: Format::SpecKit }];
    }
    if let Some(inner) = ["changes", "tasks", "prd.json"].into_iter().find(|name| source.has(name)) {
        return pieces_in(source.join(inner), given);
    }
    source.children().into_iter().filter(is_work).flat_map(|child| pieces_in(child, given)).collect()
}

/// The piece that a file stands for. The main file of a change or of a feature stands for its folder.
fn piece_of_file(file: Source<'_>, given: Option<Format>) -> Piece<'_> {
    let name = file.name().to_lowercase();
    if given == Some(Format::Markdown) {
        Piece { source: file, format: Format::Markdown }
    } else if name == "proposal.md" {
        Piece { source: file.parent(), format: Format::OpenSpec }
    } else if name == "spec.md" && spec_kit::is_feature(&file) {
        Piece { source: file.parent(), format: Format::SpecKit }
    } else if name.ends_with(".json") {
        Piece { source: file, format: Format::Ralph }
    } else if backlog::is_task(&file) {
        Piece { source: file, format: Format::Backlog }
    } else {
        Piece { source: file, format: Format::Markdown }
    }
}

fn is_work(child: &Source<'_>) -> bool {
    let is_readme = child.name().eq_ignore_ascii_case("readme.md");
    (child.is_markdown() && !is_readme) || openspec::is_change(child) || spec_kit::is_feature(&child.join("spec.md"))
}
