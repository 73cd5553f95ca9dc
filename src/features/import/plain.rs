//! Reads a markdown file of no particular tool as one spec.

use super::front_matter::FrontMatter;
use super::item::Item;
use super::markdown;
use super::source::Source;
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
    let heading = sections.iter().find(|section| section.level > 0 && !markdown::names_criteria(section));
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let title = keys.text("title").or(heading.map(|section| section.heading.clone())).unwrap_or(stem);
    let draft = Draft {
        title,
        criteria: markdown::criteria(&sections),
        priority: keys.text("priority"),
        context: format!("From {shown}\n\n{body}"),
        ..Draft::default()
    };
    Ok(Item {
        key: format!("markdown:{shown}"),
        unmapped: keys.unmapped(&["title", "priority"]),
        draft,
        ..Item::default()
    })
}
