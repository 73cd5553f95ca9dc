//! Gives each piece of a source to the reader of its format.

use std::path::Path;

use super::format::Format;
use super::item::{Item, Skip};
use super::pieces::{Piece, pieces_in};
use super::source::Source;
use super::{backlog, beads, github, kiro, openspec, plain, ralph, spec_kit, task_master};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;

/// Reads each item of a source. One that cannot be read hides no other.
pub fn read(project: &Project, cwd: &Path, typed: &str, given: Option<Format>) -> Vec<Result<Item>> {
    let path = cwd.join(typed);
    if given == Some(Format::Github) || (github::is_reference(typed) && !path.exists()) {
        return vec![github::read(cwd, typed)];
    }
    let source = match Source::at(project, &path) {
        Ok(source) => source,
        Err(error) => return vec![Err(error)],
    };
    let pieces = pieces_in(source.clone(), given);
    if pieces.is_empty() {
        return vec![Err(no_work(typed, &source))];
    }
    let mut items = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Work(source, format) => match read_as(given.unwrap_or(format), &source) {
                Ok(read) if read.is_empty() => {
                    items.push(Ok(Item::skipped(source.shown(), Skip::NoWork("it lists no work".into()))));
                }
                Ok(read) => items.extend(read),
                Err(error) => items.push(Err(error)),
            },
            Piece::Stray(source, skip) => items.push(Ok(Item::skipped(source.shown(), skip))),
        }
    }
    items
}

/// Fails as a whole only if no item can be told from the next.
fn read_as(format: Format, source: &Source<'_>) -> Result<Vec<Result<Item>>> {
    match format {
        Format::OpenSpec => Ok(vec![openspec::read(source)]),
        Format::SpecKit => Ok(spec_kit::read(source)?.into_iter().map(Ok).collect()),
        Format::Kiro => Ok(vec![kiro::read(source)]),
        Format::Backlog => Ok(vec![backlog::read(source)]),
        Format::Ralph => ralph::read(source),
        Format::TaskMaster => task_master::read(source),
        Format::Beads => beads::read(source),
        Format::Markdown | Format::Github => Ok(vec![plain::read(source)]),
    }
}

fn no_work(typed: &str, source: &Source<'_>) -> Error {
    let hint = if source.name() == ".beads" {
        "Beads keeps these issues in its database: run `bd export -o .beads/issues.jsonl` first"
    } else {
        "name the work of OpenSpec, Spec Kit, Kiro, Backlog.md, Task Master, Beads or Ralph, or markdown"
    };
    Error::usage(Code::NothingToImport, format!("there is no work in {typed}")).hint(hint)
}
