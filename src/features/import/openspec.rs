//! Reads an OpenSpec change as one spec, with a criterion for each requirement and each scenario.

use super::checklist::Progress;
use super::item::{Item, Skip};
use super::markdown;
use super::markdown::Section;
use super::source::Source;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::factory::Draft;
use crate::host::fs;

const MAX_FOLDER_DEPTH: usize = 8;

pub fn is_change(folder: &Source<'_>) -> bool {
    let is_among_changes = folder.parent().name() == "changes" && (folder.has("tasks.md") || folder.has("specs"));
    folder.has("proposal.md") || folder.has(".openspec.yaml") || is_among_changes
}

pub fn read(change: &Source<'_>) -> Result<Item> {
    let name = change.name();
    let key = format!("openspec:{name}");
    if change.parent().name() == "archive" {
        return Ok(Item::skipped(key, Skip::Done));
    }
    let tasks = change.join("tasks.md").text()?;
    let progress = Progress::of(&markdown::sections(&tasks));
    if progress.is_finished() {
        return Ok(Item::skipped(key, Skip::Ticked));
    }
    let proposal = change.join("proposal.md").text()?;
    let mut criteria = Vec::new();
    for delta in deltas_of(change)? {
        criteria.extend(criteria_of(&markdown::sections(&delta.text()?)));
    }
    let title = title_of(&proposal).unwrap_or_else(|| name.replace('-', " "));
    let mut unmapped = Vec::new();
    if change.has("design.md") {
        unmapped.push("design.md is not copied".to_owned());
    }
    if !tasks.is_empty() {
        unmapped.push("tasks are steps, not criteria: they are quoted under Context".to_owned());
    }
    unmapped.extend(progress.remark());
    let context = format!("From {}\n\n{proposal}\n{tasks}", change.shown());
    Ok(Item {
        key,
        place: change.shown(),
        draft: Draft { id: Some(name), title, criteria, context, ..Draft::default() },
        unmapped,
        ..Item::default()
    })
}

/// The markdown files below the change's `specs` folder, if it has one.
fn deltas_of<'p>(change: &Source<'p>) -> Result<Vec<Source<'p>>> {
    if !change.has("specs") {
        return Ok(Vec::new());
    }
    let folder = change.join("specs");
    let mut paths = Vec::new();
    for entry in fs::walk(&folder.path, MAX_FOLDER_DEPTH) {
        let entry = entry.map_err(|cause| {
            Error::failed(Code::Io, format!("cannot list {}: {cause}", folder.shown())).hint("check its permissions")
        })?;
        paths.push(entry.into_path());
    }
    paths.sort();
    Ok(paths.into_iter().map(|path| Source { path, ..*change }).filter(Source::is_markdown).collect())
}

fn title_of(proposal: &str) -> Option<String> {
    let section = markdown::sections(proposal).into_iter().find(|section| section.level == 1)?;
    let title = markdown::after_label(&section.heading, &["proposal", "change"]);
    if title.is_empty() { None } else { Some(title.to_owned()) }
}

fn criteria_of(sections: &[Section<'_>]) -> Vec<String> {
    let mut criteria = Vec::new();
    let mut is_removed = false;
    for section in sections {
        let name = markdown::after_label(&section.heading, &["requirement", "scenario"]);
        if section.level <= 2 {
            is_removed = section.is_named(&["removed"]);
            if section.is_named(&["renamed"]) {
                criteria.push(format!("Renamed: {}", section.items().join(" ")));
            }
        } else if is_removed {
            if section.is_named(&["requirement"]) {
                criteria.push(format!("Removed: {name}"));
            }
        } else if section.is_named(&["requirement", "scenario"]) {
            criteria.push(criterion_of(name, section));
        }
    }
    criteria
}

/// A requirement or a scenario, on one line. A name that is still the template's comment stands alone.
fn criterion_of(name: &str, section: &Section<'_>) -> String {
    if name.starts_with("<!--") {
        return name.to_owned();
    }
    let steps = section.items();
    let has_steps = section.is_named(&["scenario"]) && !steps.is_empty();
    let wording = if has_steps { steps.join(" ") } else { one_line(section.body) };
    format!("{name}: {}", wording.replace("**", ""))
}
