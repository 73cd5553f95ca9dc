//! Reads a markdown file of no particular tool as one spec.

use super::checklist::Progress;
use super::front_matter::FrontMatter;
use super::item::{Item, Skip};
use super::markdown::Section;
use super::source::Source;
use super::{criteria, markdown};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Draft;

pub fn read(source: &Source<'_>) -> Result<Item> {
    let shown = source.shown();
    let content = source.text()?;
    if content.trim().is_empty() {
        return Err(Error::usage(Code::NothingToImport, format!("{shown} is empty")).hint("write the work down first"));
    }
    let (keys, body) = FrontMatter::split(&content, &shown)?;
    let sections = markdown::sections(body);
    let heading = sections.iter().find(|section| section.level > 0 && !criteria::is_heading_of(section));
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let title = keys.text("title").or(heading.map(|section| section.heading.clone())).unwrap_or(stem);
    let draft = Draft {
        title,
        criteria: criteria::in_document(&sections),
        priority: keys.text("priority"),
        context: format!("From {shown}\n\n{body}"),
        ..Draft::default()
    };
    Ok(Item {
        key: format!("markdown:{shown}"),
        place: shown,
        skip: is_finished_plan(&sections).then_some(Skip::Ticked),
        unmapped: keys.unmapped(&["title", "priority"]),
        draft,
        ..Item::default()
    })
}

/// Whether it has tasks, and no box is left open. Ticked criteria alone say what is wanted, and not that it was built.
fn is_finished_plan(sections: &[Section<'_>]) -> bool {
    let all = Progress::of(sections);
    let of_criteria = Progress::of(markdown::within(sections, criteria::is_heading_of));
    all.is_finished() && all.ticked > of_criteria.ticked
}
