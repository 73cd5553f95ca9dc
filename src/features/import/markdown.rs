//! Another tool's markdown, as headings with their text and their list items.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::base::text;

#[derive(Debug, Default)]
pub struct Section<'a> {
    /// 0 for what comes before the first heading.
    pub level: usize,
    pub heading: String,
    /// Up to the next heading of any level.
    pub body: &'a str,
    /// Top-level ones, each on one line, with no box.
    pub items: Vec<String>,
    /// Those among them that had a box.
    pub tasks: Vec<String>,
}

impl Section<'_> {
    pub fn is_named(&self, openings: &[&str]) -> bool {
        let heading = self.heading.to_lowercase();
        openings.iter().any(|opening| heading.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with(opening))
    }
}

pub fn sections(content: &str) -> Vec<Section<'_>> {
    let (mut all, mut current, mut start, mut depth) = (Vec::new(), Section::default(), 0, 0);
    for (event, range) in Parser::new_ext(content, Options::empty()).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                all.push(Section { body: content[start..range.start].trim(), ..current });
                let heading =
                    content[range.clone()].lines().next().unwrap_or_default().trim_matches(['#', ' ', '*', '\r']);
                current = Section { level: level as usize, heading: heading.to_owned(), ..Section::default() };
                start = range.end;
            }
            Event::Start(Tag::Item) if depth == 1 => {
                let line = text::one_line(&content[range]);
                let item = line.split_once(' ').map_or("", |(_, rest)| rest);
                let task = ["[ ] ", "[x] ", "[X] "].iter().find_map(|mark| item.strip_prefix(mark));
                current.tasks.extend(task.map(str::to_owned));
                current.items.push(task.unwrap_or(item).to_owned());
            }
            Event::Start(Tag::List(_) | Tag::BlockQuote(_)) => depth += 1,
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_)) => depth -= 1,
            _ => {}
        }
    }
    all.push(Section { body: content[start..].trim(), ..current });
    all
}

/// The sections that are wanted, each with all those below it.
pub fn within<'s, 'a>(sections: &'s [Section<'a>], wanted: impl Fn(&Section<'a>) -> bool) -> Vec<&'s Section<'a>> {
    let mut above = None;
    let is_inside = |section: &&Section<'a>| {
        above = above.filter(|level| section.level > *level).or(wanted(section).then_some(section.level));
        above.is_some()
    };
    sections.iter().filter(is_inside).collect()
}

/// `Requirement: Log in` without its label.
pub fn after_label<'a>(heading: &'a str, labels: &[&str]) -> &'a str {
    let (label, rest) = heading.split_once(':').unwrap_or((heading, ""));
    if labels.iter().any(|known| known.eq_ignore_ascii_case(label.trim())) { rest.trim() } else { heading }
}

pub fn names_criteria(section: &Section<'_>) -> bool {
    section.is_named(&["acceptance", "criteria", "success criteria", "definition of done", "done when", "requirements"])
}

/// The items under a heading that names criteria, else every item with a box.
pub fn criteria(sections: &[Section<'_>]) -> Vec<String> {
    let listed: Vec<String> =
        within(sections, names_criteria).iter().flat_map(|section| section.items.clone()).collect();
    if listed.is_empty() { sections.iter().flat_map(|section| section.tasks.clone()).collect() } else { listed }
}
