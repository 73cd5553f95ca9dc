//! Finds the criteria in a markdown document, or in a field that holds nothing else.

use super::json::Record;
use super::markdown;
use super::markdown::{Block, Checkbox, Section, is_label};
use crate::base::error::Result;
use crate::base::text;

const NAMES: [&str; 6] =
    ["acceptance", "criteria", "success criteria", "definition of done", "done when", "requirements"];

pub fn is_heading_of(section: &Section<'_>) -> bool {
    section.is_named(&NAMES)
}

/// The items under a heading that names criteria, else those after such a label, else every item with a checkbox.
pub fn in_document(sections: &[Section<'_>]) -> Vec<String> {
    let mut found: Vec<String> =
        markdown::within(sections, is_heading_of).into_iter().flat_map(Section::items).collect();
    if found.is_empty() {
        found = sections.iter().flat_map(|section| after_label(section, &NAMES)).collect();
    }
    if found.is_empty() {
        found = sections.iter().flat_map(|section| section.items_where(|item| Checkbox::of(item).is_some())).collect();
    }
    found
}

/// The items of the lists that follow a line such as `**Acceptance criteria:**`.
pub fn after_label(section: &Section<'_>, openings: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_labelled = false;
    for block in &section.blocks {
        match block {
            Block::Paragraph(paragraph) => {
                let line = paragraph.trim().lines().last().unwrap_or_default();
                is_labelled = is_label(line) && markdown::opens_with(line, openings);
            }
            Block::Item(item) if is_labelled => found.push(markdown::words_of(item)),
            Block::Item(_) => {}
        }
    }
    found
}

/// Each element of a field that is a list, and each statement of one that is text.
pub fn in_fields(record: &Record<'_>, keys: &[&str]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for key in keys {
        if record.has_list(key) {
            found.extend(record.texts(key)?);
        } else {
            found.extend(statements(&record.text(key)?));
        }
    }
    Ok(found)
}

/// Each list item, and each line of prose that is more than a label.
fn statements(field: &str) -> Vec<String> {
    let field = with_line_ends(field);
    let mut found = Vec::new();
    for block in markdown::sections(&field).into_iter().flat_map(|section| section.blocks) {
        match block {
            Block::Item(item) => found.push(markdown::words_of(item)),
            Block::Paragraph(paragraph) => found.extend(lines_of(paragraph)),
        }
    }
    found
}

/// A list that came through a shell or a model may have a backslash and an `n` for each line's end.
fn with_line_ends(field: &str) -> String {
    let is_escaped_list = !field.contains('\n') && ["\\n- ", "\\n* ", "\\n2. "].iter().any(|item| field.contains(item));
    if is_escaped_list { field.replace("\\n", "\n") } else { field.to_owned() }
}

/// A paragraph's lines. One that opens in lower case was only wrapped.
fn lines_of(paragraph: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in paragraph.lines().map(str::trim) {
        match lines.last_mut() {
            Some(last) if line.starts_with(char::is_lowercase) => {
                last.push(' ');
                last.push_str(line);
            }
            _ => lines.push(text::one_line(line.trim_start_matches('•'))),
        }
    }
    lines.retain(|line| !is_label(line));
    lines
}
