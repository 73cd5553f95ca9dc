//! The markdown body's sections and their top-level blocks, as byte ranges of the file.

use std::ops::Range;

use pulldown_cmark::HeadingLevel;

use super::piece::{Piece, Shape};
use super::{markdown, plain};
use crate::base::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    GrillGate,
    Criteria,
    Constraints,
    /// A well-known heading, which ends the section before it at any level.
    Other,
}

impl Section {
    fn named(heading: &str) -> Option<Self> {
        let before_remark = heading.split('(').next().unwrap_or(heading);
        let mut letters = before_remark.to_ascii_lowercase();
        letters.retain(|letter| letter.is_ascii_alphabetic());
        Some(match letters.as_str() {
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

pub struct Block {
    pub shape: Shape,
    pub range: Range<usize>,
}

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
    pub first_heading: Option<String>,
    pub open_fence: Option<usize>,
}

impl Outline {
    pub fn of(content: &str, body: usize) -> Self {
        let mut outline = Self::default();
        for (piece, range) in plain::pieces(content, body).unwrap_or_else(|| markdown::pieces(content, body)) {
            match piece {
                Piece::Heading(level) => outline.heading(content, level, range),
                Piece::Block(shape) => outline.block(shape, range),
                Piece::OpenFence => _ = outline.open_fence.get_or_insert(range.start),
            }
        }
        outline
    }

    fn heading(&mut self, content: &str, level: HeadingLevel, range: Range<usize>) {
        let first_line = content[range.clone()].lines().next().unwrap_or_default();
        let name = first_line.trim().trim_start_matches('#').trim_start();
        let section = Section::named(name);
        if section.is_none() && self.first_heading.is_none() && !name.is_empty() {
            self.first_heading = Some(text::one_line(name));
        }
        if let Some(open) = self.open_part(range.start) {
            if section.is_none() && level > open.level {
                return self.block(Shape::Other, range);
            }
            open.end = range.start;
        }
        if let Some(section) = section {
            self.parts.push(Part { section, level, heading: range, end: content.len(), blocks: Vec::with_capacity(8) });
        }
    }

    fn block(&mut self, shape: Shape, range: Range<usize>) {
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

    /// A section's entries (its items, or its paragraphs if it has none), and the rest of what it says.
    pub fn entries(&self, content: &str, section: Section) -> (Vec<String>, Vec<String>) {
        let has_items = self.blocks(section).any(|block| block.shape == Shape::Item);
        let entry = if has_items { Shape::Item } else { Shape::Paragraph };
        let count = self.blocks(section).filter(|block| block.shape == entry).count();
        let (mut entries, mut notes) = (Vec::with_capacity(count), Vec::new());
        for block in self.blocks(section) {
            let list = if block.shape == entry { &mut entries } else { &mut notes };
            list.push(block.flattened(content));
        }
        (entries, notes)
    }
}

impl Block {
    /// The words on one line, free of wrapping, ticks and the choice of list marker.
    pub fn flattened(&self, content: &str) -> String {
        let mut flat = String::with_capacity(self.range.len());
        for line in text::lines_with_ends(&content[self.range.clone()]) {
            let item = after_marker(line.trim());
            let nested_marker = (item.is_some() && !flat.is_empty()).then_some("-");
            for words in nested_marker.into_iter().chain([item.unwrap_or(line).trim_ascii()]) {
                if !flat.is_empty() && !words.is_empty() {
                    flat.push(' ');
                }
                flat.push_str(words);
            }
        }
        if flat.contains("  ") || memchr::memchr2(b'\t', b'\r', flat.as_bytes()).is_some() {
            return flat.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        }
        flat
    }
}

/// An item's text, after its bullet or number and its checkbox.
fn after_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_digits.len() < line.len();
    let rest = if numbered { after_digits.strip_prefix(['.', ')']) } else { line.strip_prefix(['-', '*', '+']) };
    let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']))?.trim_start();
    Some(["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| rest.strip_prefix(checkbox)).unwrap_or(rest))
}
