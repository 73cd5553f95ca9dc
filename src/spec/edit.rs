//! Edits to a spec's text that keep every byte they do not mean to change.

use std::ops::Range;

use super::outline::Outline;
pub use super::outline::Section;
use super::piece::Shape;
use super::{Topic, front_matter, is_placeholder, repair};
use crate::base::text::Text;
use crate::base::{text, yaml};

pub fn set_text(spec: &mut Text, key: &str, value: &str) {
    set_key(spec, key, &format!(" {}", yaml::quote(value)));
}

pub fn set_list(spec: &mut Text, key: &str, values: &[String]) {
    set_key(spec, key, &values.iter().map(|value| format!("\n  - {}", yaml::quote(value))).collect::<String>());
}

/// Adds to a list that is empty or written one item a line; `all` rewrites any other form.
pub fn append_to_list(spec: &mut Text, key: &str, value: &str, all: &[String]) {
    let found = front_matter::locate(&spec.content).ok().flatten();
    let range = found.and_then(|front| value_range(&spec.content, front.yaml, key)).unwrap_or_default();
    let first_item = spec.content[range.clone()].lines().skip(1).find(|line| line.trim_start().starts_with('-'));
    match first_item.and_then(|line| line.split('-').next()).filter(|_| all.len() > 1) {
        Some(indent) => {
            let item = format!("\n{indent}- {}", yaml::quote(value));
            spec.splice(range.end..range.end, &item);
        }
        None => set_list(spec, key, all),
    }
}

/// `after_colon` is YAML. A spec with no front matter gets one.
pub fn set_key(spec: &mut Text, key: &str, after_colon: &str) {
    let Ok(Some(front)) = front_matter::locate(&spec.content) else {
        return spec.splice(0..0, &format!("---\n{key}:{after_colon}\n---\n\n"));
    };
    let Some(mut range) = value_range(&spec.content, front.yaml.clone(), key) else {
        return spec.splice(front.yaml.end..front.yaml.end, &format!("{key}:{after_colon}\n"));
    };
    let old = &spec.content[range.clone()];
    if let Some(comment) = old.find(" #").filter(|_| !old.contains(['\n', '"', '\'']) && !after_colon.contains('\n')) {
        range.end = range.start + old[..comment].trim_end().len();
    }
    spec.splice(range, after_colon);
}

/// From after a top-level key's colon to the end of its value's last line.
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

/// Takes the place of the first placeholder, if there is one.
pub fn add_criterion(spec: &mut Text, criterion: &str) {
    match find_item(spec, Section::Criteria, is_placeholder) {
        Some(range) => replace_item(spec, range, criterion),
        None => append_item(spec, Section::Criteria, criterion),
    }
}

pub fn quote_as_context(spec: &mut Text, context: &str) {
    const MAX_CHARS: usize = 100_000;
    if context.trim().is_empty() {
        return;
    }
    let context = text::shorten(&text::inert(&context.replace("\r\n", "\n")), MAX_CHARS);
    let quoted: String = context.trim().lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect();
    let heading = spec
        .content
        .split_inclusive('\n')
        .scan(0, |end, line| {
            *end += line.len();
            Some((*end, line))
        })
        .find(|(_, line)| {
            line.starts_with('#') && line.trim_matches(['#', ' ', '\r', '\n']).eq_ignore_ascii_case("context")
        });
    match heading.map(|(end, _)| end) {
        Some(end) => spec.splice(end..end, &format!("\n{quoted}")),
        None => spec.splice(spec.content.len()..spec.content.len(), &format!("\n# Context\n\n{quoted}")),
    }
}

/// Empties a template's grill and criteria of their sample text. Comments stay.
pub fn clear_samples(spec: &mut Text) {
    clear_section(spec, Section::GrillGate);
    clear_section(spec, Section::Criteria);
}

pub fn clear_section(spec: &mut Text, section: Section) {
    let ranges: Vec<_> = outline(spec).blocks(section).map(|block| block.range.clone()).collect();
    for range in ranges.into_iter().rev() {
        let next_text = spec.content.len() - spec.content[range.end..].trim_start().len();
        spec.splice(range.start..next_text, "");
    }
}

fn outline(spec: &Text) -> Outline {
    Outline::of(&spec.content, front_matter::locate(&spec.content).ok().flatten().map_or(0, |front| front.body))
}

fn find_item(spec: &Text, section: Section, wanted: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let outline = outline(spec);
    let mut items = outline.blocks(section).filter(|block| block.shape == Shape::Item);
    items.find(|block| wanted(&block.flattened(&spec.content))).map(|block| block.range.clone())
}

fn replace_item(spec: &mut Text, range: Range<usize>, item: &str) {
    let line = format!("{} {}", marker(&spec.content[range.clone()]), as_item(item));
    spec.splice(range.start..end_of_text(&spec.content, range.end), &line);
}

fn append_item(spec: &mut Text, section: Section, item: &str) {
    let outline = outline(spec);
    let item = as_item(item);
    let content = &spec.content;
    let last_item = outline.blocks(section).filter(|block| block.shape == Shape::Item).last();
    let (offset, insertion) = if let Some(last) = last_item {
        (end_of_text(content, last.range.end), format!("\n{} {item}", marker(&content[last.range.clone()])))
    } else if let Some(part) = outline.parts.iter().find(|part| part.section == section) {
        (end_of_text(content, part.end), format!("\n\n- {item}"))
    } else {
        let hashes = "#".repeat(outline.parts.first().map_or(1, |part| part.level as usize));
        let new_section = format!("{hashes} {}\n\n- {item}", section.heading());
        match outline.parts.first().filter(|_| section == Section::GrillGate || outline.open_fence.is_some()) {
            Some(first) => (first.heading.start, format!("{new_section}\n\n")),
            None => (end_of_text(content, content.len()), format!("\n\n{new_section}")),
        }
    };
    spec.splice(offset..offset, &insertion);
}

/// The end of the last line before `offset` that holds text.
fn end_of_text(content: &str, offset: usize) -> usize {
    let text_end = content[..offset].trim_end().len();
    text_end + content[text_end..offset].find(['\r', '\n']).unwrap_or(offset - text_end)
}

fn marker(item: &str) -> &str {
    let indent = item.len() - item.trim_start().len();
    &item[..indent + item[indent..].find(char::is_whitespace).unwrap_or(item.len() - indent)]
}

/// One line that cannot open a fence or a comment, or turn its bullet into a rule.
fn as_item(typed: &str) -> String {
    let line = text::one_line(typed);
    let escape = ["```", "~~~", "<!--", "--"].iter().any(|opening| line.starts_with(opening));
    if escape { format!("\\{line}") } else { line }
}
