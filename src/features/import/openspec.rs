//! An OpenSpec change: one spec, with a criterion for each requirement and each scenario.

use super::item::Item;
use super::markdown;
use super::markdown::Section;
use super::source::Source;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::factory::Draft;
use crate::host::fs;

const MAX_FOLDER_DEPTH: usize = 8;

pub fn read(change: &Source<'_>) -> Result<Item> {
    let (name, proposal, tasks) = (change.name(), change.join("proposal.md").text()?, change.join("tasks.md").text()?);
    let mut deltas: Vec<_> =
        fs::walk(&change.path.join("specs"), MAX_FOLDER_DEPTH).flatten().map(|file| file.into_path()).collect();
    deltas.sort();
    let mut criteria = Vec::new();
    for delta in deltas.into_iter().map(|path| Source { path, ..*change }).filter(Source::is_markdown) {
        criteria.extend(criteria_of(&markdown::sections(&delta.text()?)));
    }
    let heading =
        markdown::sections(&proposal).into_iter().find(|section| section.level == 1).map(|section| section.heading);
    let title = heading.map(|heading| markdown::after_label(&heading, &["proposal", "change"]).to_owned());
    let title = title.filter(|title| !title.is_empty()).unwrap_or_else(|| name.replace('-', " "));
    let mut unmapped = Vec::from_iter(change.has("design.md").then(|| "design.md is not copied".to_owned()));
    unmapped
        .extend((!tasks.is_empty()).then(|| "tasks are steps, not criteria: they are quoted under Context".to_owned()));
    let context = format!("From {}\n\n{proposal}\n{tasks}", change.shown());
    Ok(Item {
        key: format!("openspec:{name}"),
        is_done: change.parent().name() == "archive",
        draft: Draft { id: Some(name), title, criteria, context, ..Draft::default() },
        unmapped,
        ..Item::default()
    })
}

fn criteria_of(sections: &[Section<'_>]) -> Vec<String> {
    let (mut criteria, mut is_removed) = (Vec::new(), false);
    for section in sections {
        let name = markdown::after_label(&section.heading, &["requirement", "scenario"]);
        if section.level <= 2 {
            is_removed = section.is_named(&["removed"]);
            let is_renamed = section.is_named(&["renamed"]);
            criteria.extend(is_renamed.then(|| format!("Renamed: {}", section.items.join(" "))));
        } else if is_removed {
            criteria.extend(section.is_named(&["requirement"]).then(|| format!("Removed: {name}")));
        } else if section.is_named(&["requirement", "scenario"]) {
            let said = if section.is_named(&["scenario"]) && !section.items.is_empty() {
                section.items.join(" ")
            } else {
                one_line(section.body)
            };
            criteria.push(if name.starts_with("<!--") {
                name.to_owned()
            } else {
                format!("{name}: {}", said.replace("**", ""))
            });
        }
    }
    criteria
}
