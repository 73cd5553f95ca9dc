//! The markdown body's sections and their top-level blocks, as byte ranges of the file.

use std::ops::Range;

use pulldown_cmark::HeadingLevel;

use super::piece::{Piece, Shape};
use super::{markdown, plain};
use crate::base::text;

/// A section that is known by its heading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    GrillGate,
    Criteria,
    Constraints,
    /// A well-known heading, which ends the section before it at any level.
    Other,
}

impl Section {
    fn named(letters: &str) -> Option<Self> {
        Some(match letters {
            "grillgate" | "grill" => Self::GrillGate,
            "acceptancecriteria" | "criteria" | "acceptance" => Self::Criteria,
            "constraints" => Self::Constraints,
            "context" | "reviewnotes" | "notes" | "openquestions" | "implementationnotes" => Self::Other,
            _ => return None,
        })
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::GrillGate => "Grill Gate",
            Self::Criteria => "Acceptance Criteria",
            Self::Constraints => "Constraints",
            Self::Other => "Notes",
        }
    }
}

/// A heading's letters in lower case, without any remark in brackets.
fn letters_of(heading: &str) -> String {
    let before_remark = heading.split('(').next().unwrap_or(heading);
    let mut letters = before_remark.to_ascii_lowercase();
    letters.retain(|letter| letter.is_ascii_alphabetic());
    letters
}

/// A list item, a paragraph or anything else at the top level of a section.
pub struct Block {
    pub shape: Shape,
    pub range: Range<usize>,
}

/// One known heading and what is under it. A section has several parts if its heading is repeated.
pub struct Part {
    pub section: Section,
    pub level: HeadingLevel,
    pub heading: Range<usize>,
    /// Where the next section starts.
    pub end: usize,
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Outline {
    pub parts: Vec<Part>,
    /// What stands under Definition of Done. That is no part, since it would end the part that it stands in, whose
    /// digest stored records hold.
    pub definition_of_done: Vec<Block>,
    /// The level of that heading, while its blocks are being read.
    definition_level: Option<HeadingLevel>,
    /// The first heading that names no section, which is the title if the front matter gives none.
    pub first_heading: Option<String>,
    /// The offset of the first code fence that is never closed.
    pub open_fence: Option<usize>,
}

/// What a section says, a block to a string.
pub struct SectionText {
    /// Its items, or its paragraphs if it has none.
    pub entries: Vec<String>,
    /// The rest of what it says.
    pub notes: Vec<String>,
}

impl Outline {
    /// Outlines the body, which starts at this offset of the file.
    pub fn of(content: &str, body_start: usize) -> Self {
        let pieces = plain::pieces(content, body_start).unwrap_or_else(|| markdown::pieces(content, body_start));
        let mut outline = Self::default();
        for (piece, range) in pieces {
            match piece {
                Piece::Heading(level) => outline.add_heading(content, level, range),
                Piece::Block(shape) => outline.add_block(shape, range),
                Piece::OpenFence => outline.open_fence = outline.open_fence.or(Some(range.start)),
            }
        }
        outline
    }

    fn add_heading(&mut self, content: &str, level: HeadingLevel, range: Range<usize>) {
        let first_line = content[range.clone()].lines().next().unwrap_or_default();
        let name = first_line.trim().trim_start_matches('#').trim_start();
        let letters = letters_of(name);
        let section = Section::named(&letters);
        let names_definition = matches!(letters.as_str(), "definitionofdone" | "dod");
        self.definition_level.take_if(|open| section.is_some() || level <= *open);
        if self.definition_level.is_some() {
            self.definition_of_done.push(Block { shape: Shape::Subheading, range: range.clone() });
        } else if names_definition && !self.is_below_criteria(level, range.start) {
            self.definition_level = Some(level);
        }
        if section.is_none() && !names_definition && self.first_heading.is_none() && !name.is_empty() {
            self.first_heading = Some(text::one_line(name));
        }
        if let Some(open) = self.open_part(range.start) {
            if section.is_none() && level > open.level {
                open.blocks.push(Block { shape: Shape::Subheading, range });
                return;
            }
            open.end = range.start;
        }
        if let Some(section) = section {
            self.parts.push(Part { section, level, heading: range, end: content.len(), blocks: Vec::with_capacity(8) });
        }
    }

    /// Whether a heading here is a subheading of the criteria.
    fn is_below_criteria(&mut self, level: HeadingLevel, offset: usize) -> bool {
        self.open_part(offset).is_some_and(|open| open.section == Section::Criteria && level > open.level)
    }

    fn add_block(&mut self, shape: Shape, range: Range<usize>) {
        if self.definition_level.is_some() {
            self.definition_of_done.push(Block { shape, range: range.clone() });
        }
        if let Some(part) = self.open_part(range.start) {
            part.blocks.push(Block { shape, range });
        }
    }

    fn open_part(&mut self, offset: usize) -> Option<&mut Part> {
        self.parts.last_mut().filter(|part| offset < part.end)
    }

    pub fn blocks(&self, section: Section) -> impl Iterator<Item = &Block> {
        self.parts.iter().filter(move |part| part.section == section).flat_map(|part| &part.blocks)
    }

    pub fn items(&self, section: Section) -> impl Iterator<Item = &Block> {
        self.blocks(section).filter(|block| block.shape == Shape::Item)
    }

    pub fn text_of(&self, content: &str, section: Section) -> SectionText {
        let has_items = self.items(section).next().is_some();
        let entry_shape = if has_items { Shape::Item } else { Shape::Paragraph };
        let count = self.blocks(section).filter(|block| block.shape == entry_shape).count();
        let mut entries = Vec::with_capacity(count);
        let mut notes = Vec::new();
        for block in self.blocks(section) {
            let list = if block.shape == entry_shape { &mut entries } else { &mut notes };
            list.push(block.flattened(content));
        }
        SectionText { entries, notes }
    }
}

impl Block {
    pub fn flattened(&self, content: &str) -> String {
        flatten(&content[self.range.clone()])
    }
}

/// A block's words on one line, free of wrapping, ticks and the choice of list marker.
pub fn flatten(source: &str) -> String {
    let mut flat = String::with_capacity(source.len());
    for line in text::lines_with_ends(source) {
        let item = after_marker(line.trim());
        let is_nested_item = item.is_some() && !flat.is_empty();
        if is_nested_item {
            push_words(&mut flat, "-");
        }
        push_words(&mut flat, item.unwrap_or(line).trim_ascii());
    }
    if flat.contains("  ") || memchr::memchr2(b'\t', b'\r', flat.as_bytes()).is_some() {
        return flat.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    }
    flat
}

fn push_words(line: &mut String, words: &str) {
    if !line.is_empty() && !words.is_empty() {
        line.push(' ');
    }
    line.push_str(words);
}

/// An item's text, after its bullet or number and its checkbox.
fn after_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_digits.len() < line.len();
    let rest = if numbered { after_digits.strip_prefix(['.', ')'])? } else { line.strip_prefix(['-', '*', '+'])? };
    if !rest.is_empty() && !rest.starts_with([' ', '\t']) {
        return None;
    }
    Some(without_checkbox(rest.trim_start()))
}

pub fn without_checkbox(words: &str) -> &str {
    ["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| words.strip_prefix(checkbox)).unwrap_or(words)
}
