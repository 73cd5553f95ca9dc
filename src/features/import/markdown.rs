//! Another tool's markdown, as headings with their text and their list items.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::base::text;

#[derive(Debug, Default)]
pub struct Section<'a> {
    /// The heading's level, or 0 for what comes before the first heading.
    pub level: usize,
    pub heading: String,
    /// The text up to the next heading of any level.
    pub body: &'a str,
    /// The top-level list items, each on one line, with no checkbox.
    pub items: Vec<String>,
    /// The items that had a checkbox.
    pub tasks: Vec<String>,
}

impl Section<'_> {
    /// Whether the heading's first word opens with any of these, which are in lower case.
    pub fn is_named(&self, openings: &[&str]) -> bool {
        let heading = self.heading.to_lowercase();
        let words = heading.trim_start_matches(|c: char| !c.is_alphabetic());
        openings.iter().any(|opening| words.starts_with(opening))
    }

    fn add_item(&mut self, source: &str) {
        let line = text::one_line(source);
        let item = line.split_once(' ').map_or("", |(_bullet, rest)| rest);
        let task = ["[ ] ", "[x] ", "[X] "].iter().find_map(|checkbox| item.strip_prefix(checkbox));
        if let Some(task) = task {
            self.tasks.push(task.to_owned());
        }
        self.items.push(task.unwrap_or(item).to_owned());
    }
}

pub fn sections(content: &str) -> Vec<Section<'_>> {
    let mut all = Vec::new();
    let mut current = Section::default();
    let mut body_start = 0;
    let mut depth = 0;
    for (event, range) in Parser::new_ext(content, Options::empty()).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                all.push(Section { body: content[body_start..range.start].trim(), ..current });
                body_start = range.end;
                let heading = content[range].lines().next().unwrap_or_default().trim_matches(['#', ' ', '*', '\r']);
                current = Section { level: level as usize, heading: heading.to_owned(), ..Section::default() };
            }
            Event::Start(Tag::Item) if depth == 1 => current.add_item(&content[range]),
            Event::Start(Tag::List(_) | Tag::BlockQuote(_)) => depth += 1,
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_)) => depth -= 1,
            _ => {}
        }
    }
    all.push(Section { body: content[body_start..].trim(), ..current });
    all
}

/// The sections that are wanted, each with all those below it.
pub fn within<'s, 'a>(sections: &'s [Section<'a>], wanted: impl Fn(&Section<'a>) -> bool) -> Vec<&'s Section<'a>> {
    let mut found = Vec::new();
    let mut open_level = None;
    for section in sections {
        if open_level.is_some_and(|level| section.level > level) {
            found.push(section);
        } else if wanted(section) {
            open_level = Some(section.level);
            found.push(section);
        } else {
            open_level = None;
        }
    }
    found
}

/// A heading such as `Requirement: Log in`, without its label.
pub fn after_label<'a>(heading: &'a str, labels: &[&str]) -> &'a str {
    let (label, rest) = heading.split_once(':').unwrap_or((heading, ""));
    if labels.iter().any(|known| known.eq_ignore_ascii_case(label.trim())) { rest.trim() } else { heading }
}

pub fn names_criteria(section: &Section<'_>) -> bool {
    section.is_named(&["acceptance", "criteria", "success criteria", "definition of done", "done when", "requirements"])
}

/// The items under a heading that names criteria, else every item with a checkbox.
pub fn criteria(sections: &[Section<'_>]) -> Vec<String> {
    let listed: Vec<String> =
        within(sections, names_criteria).iter().flat_map(|section| section.items.clone()).collect();
    if listed.is_empty() { sections.iter().flat_map(|section| section.tasks.clone()).collect() } else { listed }
}
