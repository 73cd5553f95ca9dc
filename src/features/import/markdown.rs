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
    pub blocks: Vec<Block<'a>>,
    /// The checkboxes of its list items, however deep.
    pub checkboxes: Vec<Checkbox<'a>>,
}

/// A paragraph or a list item at the top level, as it is written.
#[derive(Debug, Clone, Copy)]
pub enum Block<'a> {
    Paragraph(&'a str),
    Item(&'a str),
}

#[derive(Debug, Clone, Copy)]
pub struct Checkbox<'a> {
    pub is_ticked: bool,
    /// All of the item that follows the box.
    pub rest: &'a str,
}

impl<'a> Checkbox<'a> {
    /// The box that opens a list item. Tools mark begun work as `[-]` or `[~]`, and `[P]` is a label.
    pub fn of(item: &'a str) -> Option<Self> {
        let mut letters = after_marker(item).strip_prefix('[')?.chars();
        let mark = letters.next()?;
        let rest = letters.as_str().strip_prefix(']')?;
        let is_ticked = matches!(mark, 'x' | 'X' | '✓' | '✔' | '✅');
        let is_link = rest.starts_with(['(', '[']) && mark != ' ';
        if is_link || (mark.is_alphanumeric() && !is_ticked) { None } else { Some(Self { is_ticked, rest }) }
    }
}

impl<'a> Section<'a> {
    /// Whether the heading's first word opens with any of these, which are in lower case.
    pub fn is_named(&self, openings: &[&str]) -> bool {
        opens_with(&self.heading, openings)
    }

    /// Markdown takes a label right below an item for more of that item, which its writer did not mean.
    fn add_item(&mut self, item: &'a str) {
        match item.trim_end().rsplit_once('\n') {
            Some((own, last)) if is_label(last) && !last.starts_with([' ', '\t']) => {
                self.blocks.push(Block::Item(own));
                self.blocks.push(Block::Paragraph(last));
            }
            _ => self.blocks.push(Block::Item(item)),
        }
    }

    /// The words of each top-level list item.
    pub fn items(&self) -> Vec<String> {
        self.items_where(|_| true)
    }

    /// The words of the top-level list items that are wanted, going by how each is written.
    pub fn items_where(&self, wanted: impl Fn(&'a str) -> bool) -> Vec<String> {
        let mut items = Vec::new();
        for block in &self.blocks {
            if let Block::Item(item) = *block
                && wanted(item)
            {
                items.push(words_of(item));
            }
        }
        items
    }
}

/// Whether the first word opens with any of these, which are in lower case.
pub fn opens_with(line: &str, openings: &[&str]) -> bool {
    let words = line.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    openings.iter().any(|opening| words.starts_with(opening))
}

/// A list item on one line, with no marker and no checkbox.
pub fn words_of(item: &str) -> String {
    text::one_line(Checkbox::of(item).map_or(after_marker(item), |checkbox| checkbox.rest))
}

/// Whether a line only introduces what follows: it ends in a colon, or all of it is bold.
pub fn is_label(line: &str) -> bool {
    let line = line.trim();
    let bold = line.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    line.trim_end_matches('*').ends_with([':', '：']) || bold.is_some_and(|words| !words.contains("**"))
}

pub fn is_numbered(item: &str) -> bool {
    item.trim_start().starts_with(|c: char| c.is_ascii_digit())
}

fn after_marker(item: &str) -> &str {
    item.trim_start().split_once(char::is_whitespace).map_or("", |(_marker, rest)| rest.trim_start())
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
            Event::Start(Tag::Paragraph) if depth == 0 => current.blocks.push(Block::Paragraph(&content[range])),
            Event::Start(Tag::Item) => {
                let item = &content[range];
                current.checkboxes.extend(Checkbox::of(item));
                if depth == 1 {
                    current.add_item(item);
                }
            }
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
