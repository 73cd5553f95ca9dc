//! Edits to a spec's text that keep every byte they do not mean to change.

use std::ops::Range;

use super::outline::Outline;
pub use super::outline::Section;
use super::{Topic, front_matter, is_placeholder, repair};
use crate::base::text::Text;
use crate::base::{text, yaml};

/// The most that is quoted under `Context`.
pub const MAX_CONTEXT_CHARS: usize = 100_000;

/// Sets a key of the front matter to one piece of text.
pub fn set_text(spec: &mut Text, key: &str, value: &str) {
    set_key(spec, key, &format!(" {}", yaml::quote(value)));
}

/// Sets a key of the front matter to a list, one item a line.
pub fn set_list(spec: &mut Text, key: &str, values: &[String]) {
    let items: String = values.iter().map(|value| format!("\n  - {}", yaml::quote(value))).collect();
    set_key(spec, key, &items);
}

/// Sets a key of the front matter to the YAML in `after_colon`. A spec with no front matter gets one.
pub fn set_key(spec: &mut Text, key: &str, after_colon: &str) {
    let Ok(Some(front)) = front_matter::locate(&spec.content) else {
        insert(spec, 0, &format!("---\n{key}:{after_colon}\n---\n\n"));
        return;
    };
    let Some(mut range) = value_range(&spec.content, front.yaml.clone(), key) else {
        insert(spec, front.yaml.end, &format!("{key}:{after_colon}\n"));
        return;
    };
    let old = &spec.content[range.clone()];
    let can_keep_comment = !old.contains(['\n', '"', '\'']) && !after_colon.contains('\n');
    if can_keep_comment && let Some(comment) = old.find(" #") {
        range.end = range.start + old[..comment].trim_end().len();
    }
    spec.splice(range, after_colon);
}

/// Replaces a name in a list of the front matter, and keeps the list's layout. The new name must need no quotes.
pub fn replace_in_list(spec: &mut Text, key: &str, old: &str, new: &str) {
    let Ok(Some(front)) = front_matter::locate(&spec.content) else { return };
    let Some(value) = value_range(&spec.content, front.yaml, key) else { return };
    let parts_items =
        |letter: Option<char>| letter.is_none_or(|letter| letter.is_whitespace() || "[],'\"".contains(letter));
    let list = spec.content[value.clone()].to_owned();
    for (start, _) in list.rmatch_indices(old) {
        let end = start + old.len();
        if parts_items(list[..start].chars().next_back()) && parts_items(list[end..].chars().next()) {
            spec.splice(value.start + start..value.start + end, new);
        }
    }
}

fn insert(spec: &mut Text, offset: usize, insertion: &str) {
    spec.splice(offset..offset, insertion);
}

/// The range from after a top-level key's colon to the end of its value's last line.
fn value_range(content: &str, yaml: Range<usize>, key: &str) -> Option<Range<usize>> {
    let mut found: Option<Range<usize>> = None;
    let mut offset = yaml.start;
    for line in content[yaml].split_inclusive('\n') {
        let end = offset + line.trim_end_matches(['\r', '\n']).len();
        match &mut found {
            None if repair::value_of(line, key).is_some() => found = Some(offset + line.find(':')? + 1..end),
            Some(_) if line.trim().is_empty() || line.trim_start().starts_with('#') => {}
            Some(range) if line.starts_with([' ', '\t', '-', ']', '}']) => range.end = end,
            Some(_) => break,
            None => {}
        }
        offset += line.len();
    }
    found
}

/// Writes a topic's answer in its bullet, and adds the bullet if there is none.
pub fn set_answer(spec: &mut Text, topic: Topic, answer: &str) {
    let line = format!("{}: {answer}", topic.label());
    match find_topic(spec, topic) {
        Some(range) => replace_item(spec, range, &line),
        None => append_item(spec, Section::GrillGate, &line),
    }
}

/// Adds an empty bullet for each topic that has none, so that a grill left halfway does not look finished.
pub fn open_topics(spec: &mut Text) {
    for topic in Topic::ALL {
        if find_topic(spec, topic).is_none() {
            append_item(spec, Section::GrillGate, &format!("{}:", topic.label()));
        }
    }
}

fn find_topic(spec: &Text, topic: Topic) -> Option<Range<usize>> {
    find_item(spec, Section::GrillGate, |item| Topic::of(item).is_some_and(|(found, _)| found == topic))
}

pub fn add_decision(spec: &mut Text, decision: &str) {
    append_item(spec, Section::GrillGate, decision);
}

/// Adds a criterion, in place of the first placeholder, if there is one.
pub fn add_criterion(spec: &mut Text, criterion: &str) {
    match find_item(spec, Section::Criteria, is_placeholder) {
        Some(range) => replace_item(spec, range, criterion),
        None => append_item(spec, Section::Criteria, criterion),
    }
}

pub fn add_constraint(spec: &mut Text, constraint: &str) {
    append_item(spec, Section::Constraints, constraint);
}

/// Puts text from outside under the `Context` heading as a quotation, shortened and made safe to show.
pub fn quote_as_context(spec: &mut Text, context: &str) {
    if context.trim().is_empty() {
        return;
    }
    let context = text::shorten(&text::inert(&context.replace("\r\n", "\n")), MAX_CONTEXT_CHARS);
    let mut quoted = String::new();
    for line in context.trim().lines() {
        quoted.push_str(format!("> {line}").trim_end());
        quoted.push('\n');
    }
    match end_of_context_heading(&spec.content) {
        Some(end) => insert(spec, end, &format!("\n{quoted}")),
        None => insert(spec, spec.content.len(), &format!("\n# Context\n\n{quoted}")),
    }
}

fn end_of_context_heading(content: &str) -> Option<usize> {
    let mut end = 0;
    for line in content.split_inclusive('\n') {
        end += line.len();
        if line.starts_with('#') && line.trim_matches(['#', ' ', '\r', '\n']).eq_ignore_ascii_case("context") {
            return Some(end);
        }
    }
    None
}

/// Empties a template's grill and criteria of their sample text. Comments stay.
pub fn clear_samples(spec: &mut Text) {
    clear_section(spec, Section::GrillGate);
    clear_section(spec, Section::Criteria);
}

/// Empties a section. Its heading and its comments stay.
pub fn clear_section(spec: &mut Text, section: Section) {
    let ranges: Vec<_> = outline(spec).blocks(section).map(|block| block.range.clone()).collect();
    for range in ranges.into_iter().rev() {
        let next_text = spec.content.len() - spec.content[range.end..].trim_start().len();
        spec.splice(range.start..next_text, "");
    }
}

fn outline(spec: &Text) -> Outline {
    let body_start = match front_matter::locate(&spec.content) {
        Ok(Some(front)) => front.body,
        Ok(None) | Err(_) => 0,
    };
    Outline::of(&spec.content, body_start)
}

fn find_item(spec: &Text, section: Section, wanted: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let outline = outline(spec);
    let item = outline.items(section).find(|item| wanted(&item.flattened(&spec.content)))?;
    Some(item.range.clone())
}

fn replace_item(spec: &mut Text, range: Range<usize>, item: &str) {
    let line = format!("{} {}", marker(&spec.content[range.clone()]), as_item(item));
    spec.splice(range.start..end_of_text(&spec.content, range.end), &line);
}

fn append_item(spec: &mut Text, section: Section, item: &str) {
    let outline = outline(spec);
    let item = as_item(item);
    let content = &spec.content;
    if let Some(last) = outline.items(section).last() {
        let line = format!("\n{} {item}", marker(&content[last.range.clone()]));
        let end = end_of_text(content, last.range.end);
        insert(spec, end, &line);
    } else if let Some(part) = outline.parts.iter().find(|part| part.section == section) {
        let end = end_of_text(content, part.end);
        insert(spec, end, &format!("\n\n- {item}"));
    } else {
        add_section(spec, &outline, section, &item);
    }
}

/// Adds a section of one item. The grill goes first, and so does any section that an open fence would swallow.
fn add_section(spec: &mut Text, outline: &Outline, section: Section, item: &str) {
    let first_part = outline.parts.first();
    let hashes = "#".repeat(first_part.map_or(1, |part| part.level as usize));
    let new_section = format!("{hashes} {}\n\n- {item}", section.heading());
    let goes_first = section == Section::GrillGate || outline.open_fence.is_some();
    if goes_first && let Some(first) = first_part {
        insert(spec, first.heading.start, &format!("{new_section}\n\n"));
    } else {
        let end = end_of_text(&spec.content, spec.content.len());
        insert(spec, end, &format!("\n\n{new_section}"));
    }
}

/// The end of the last line before `offset` that holds text.
fn end_of_text(content: &str, offset: usize) -> usize {
    let text_end = content[..offset].trim_end().len();
    text_end + content[text_end..offset].find(['\r', '\n']).unwrap_or(offset - text_end)
}

/// An item's bullet or number, with its indent.
fn marker(item: &str) -> &str {
    let indent = item.len() - item.trim_start().len();
    let end = item[indent..].find(char::is_whitespace).map_or(item.len(), |length| indent + length);
    &item[..end]
}

/// Makes text one line that cannot open a fence or a comment, or turn its bullet into a rule.
fn as_item(typed: &str) -> String {
    let line = text::one_line(typed);
    let escape = ["```", "~~~", "<!--", "--"].iter().any(|opening| line.starts_with(opening));
    if escape { format!("\\{line}") } else { line }
}
