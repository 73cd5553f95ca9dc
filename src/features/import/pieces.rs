//! Finds the pieces of work in a file or a folder, and tells each one's format by its look.

use super::format::Format;
use super::item::Skip;
use super::source::Source;
use super::{backlog, kiro, markdown, openspec, spec_kit, task_master};

/// Where a tool's folder keeps its work.
const INNER_NAMES: [&str; 6] = ["changes", "tasks", "prd.json", "tasks.json", "issues.jsonl", "beads.jsonl"];

pub enum Piece<'p> {
    /// A file or a folder that one reader takes whole.
    Work(Source<'p>, Format),
    /// Something else that lies among a tool's work.
    Stray(Source<'p>, Skip),
}

/// The source itself, or the several pieces that a folder holds. `given` is the format that the user named.
pub fn pieces_in(source: Source<'_>, given: Option<Format>) -> Vec<Piece<'_>> {
    if !source.path.is_dir() {
        return vec![piece_of_file(source, given)];
    }
    if let Some(format) = format_of_folder(&source, given) {
        return vec![Piece::Work(source, format)];
    }
    if source.name() == ".kiro" && source.has("specs") {
        return pieces_in(source.join("specs"), given);
    }
    if let Some(inner) = INNER_NAMES.into_iter().find(|name| source.has(name))
        && !kiro::is_specs_folder(&source)
    {
        return pieces_in(source.join(inner), given);
    }
    children_of(&source, given)
}

fn format_of_folder(folder: &Source<'_>, given: Option<Format>) -> Option<Format> {
    if openspec::is_change(folder) {
        Some(Format::OpenSpec)
    } else if spec_kit::is_feature(&folder.join("spec.md")) {
        Some(Format::SpecKit)
    } else if is_kiro_spec(folder, given) {
        Some(Format::Kiro)
    } else {
        None
    }
}

fn is_kiro_spec(folder: &Source<'_>, given: Option<Format>) -> bool {
    match given {
        None => kiro::is_spec(folder),
        Some(Format::Kiro) => kiro::has_a_file(folder),
        Some(_) => false,
    }
}

/// The piece that a file stands for. The main file of a change or of a feature stands for its folder, as Kiro's all do.
fn piece_of_file(file: Source<'_>, given: Option<Format>) -> Piece<'_> {
    let name = file.name().to_lowercase();
    if given == Some(Format::Markdown) {
        Piece::Work(file, Format::Markdown)
    } else if name == "proposal.md" {
        Piece::Work(file.parent(), Format::OpenSpec)
    } else if name == "spec.md" && spec_kit::is_feature(&file) {
        Piece::Work(file.parent(), Format::SpecKit)
    } else if kiro::FILES.contains(&name.as_str()) && is_kiro_spec(&file.parent(), given) {
        Piece::Work(file.parent(), Format::Kiro)
    } else if name.ends_with(".jsonl") {
        Piece::Work(file, Format::Beads)
    } else if name.ends_with(".json") {
        let format = if task_master::is_task_list(&file) { Format::TaskMaster } else { Format::Ralph };
        Piece::Work(file, format)
    } else if backlog::is_task(&file) {
        Piece::Work(file, Format::Backlog)
    } else {
        Piece::Work(file, Format::Markdown)
    }
}

/// The work in a folder. In a tool's own folder, only what that tool wrote is work, and the rest is named.
fn children_of<'p>(folder: &Source<'p>, given: Option<Format>) -> Vec<Piece<'p>> {
    let mut pieces = Vec::new();
    let mut other_folders = Vec::new();
    for child in folder.children() {
        if child.path.is_dir() {
            match format_of_folder(&child, given) {
                Some(format) => pieces.push(Piece::Work(child, format)),
                None => other_folders.push(child),
            }
        } else if child.is_markdown() && !child.name().eq_ignore_ascii_case("readme.md") {
            pieces.push(piece_of_file(child, given));
        }
    }
    if given == Some(Format::Markdown) || !belongs_to_a_tool(folder, &pieces) {
        return pieces;
    }
    let files = pieces.into_iter().map(|piece| stray_if_a_note(piece, given));
    files.chain(other_folders.into_iter().map(stray_folder)).collect()
}

fn belongs_to_a_tool(folder: &Source<'_>, pieces: &[Piece<'_>]) -> bool {
    let is_of_a_tool = |piece: &Piece<'_>| !matches!(piece, Piece::Work(_, Format::Markdown));
    let has_a_tool_s_name = matches!(folder.name().as_str(), "changes" | "specs" | "tasks");
    kiro::is_specs_folder(folder)
        || folder.path.ends_with("openspec/changes")
        || (has_a_tool_s_name && pieces.iter().any(is_of_a_tool))
}

fn stray_if_a_note(piece: Piece<'_>, given: Option<Format>) -> Piece<'_> {
    match piece {
        Piece::Work(file, Format::Markdown) if given != Some(Format::Backlog) && is_note(&file) => {
            Piece::Stray(file, Skip::NoWork("it is a note among another tool's work; name it to import it".into()))
        }
        work => work,
    }
}

/// A file that is named like a task was written by hand, and one that cannot be read is for its reader to report.
fn is_note(file: &Source<'_>) -> bool {
    let name = file.name().to_lowercase();
    let is_named_like_a_task = name.strip_prefix("task-").is_some_and(markdown::is_numbered);
    !is_named_like_a_task && file.text().is_ok()
}

fn stray_folder(folder: Source<'_>) -> Piece<'_> {
    let reason = if folder.name() == "archive" {
        "it holds finished work"
    } else {
        "it is a folder of no known form; name it to import what it holds"
    };
    Piece::Stray(folder, Skip::NoWork(reason.into()))
}
