//! Tells which of a section's blocks state criteria, in whatever form they were written.

mod bullets;
mod scenarios;
mod table;

use super::outline::Block;
use super::piece::Shape;

/// What one block says.
enum Statement {
    Subheading,
    Bullets(Vec<String>),
    Rows(Vec<String>),
    Scenarios(Vec<String>),
    Prose(String),
    /// Code, a quotation or anything else that only illustrates.
    Aside,
}

/// Whether a section is only a list, so that its items are its criteria. Most are, and need not be read again.
pub fn are_plain_items<'b>(content: &str, mut blocks: impl Iterator<Item = &'b Block>) -> bool {
    blocks.all(|block| block.shape == Shape::Item && content[block.range.clone()].is_ascii())
}

/// The criteria among a section's blocks, in order.
pub fn read<'b>(content: &str, blocks: impl Iterator<Item = &'b Block>) -> Vec<String> {
    let statements: Vec<Statement> = blocks.map(|block| Statement::of(content, block)).collect();
    let mut criteria = Vec::new();
    for (place, group) in statements.split(|statement| matches!(statement, Statement::Subheading)).enumerate() {
        // Prose beside a list remarks on it. Before the first subheading, it introduces the whole section.
        let is_introduction = place == 0;
        let neighbours = if is_introduction { &statements } else { group };
        let prose_counts = !neighbours.iter().any(|statement| matches!(statement, Statement::Bullets(_)));
        let precedes_subheading = is_introduction && group.len() < statements.len();
        read_group(group, prose_counts, precedes_subheading, &mut criteria);
    }
    criteria
}

/// Adds the criteria that stand under one heading.
fn read_group(group: &[Statement], prose_counts: bool, precedes_subheading: bool, criteria: &mut Vec<String>) {
    for (place, statement) in group.iter().enumerate() {
        match statement {
            Statement::Rows(_) if group[..place].last().is_some_and(Statement::announces_its_examples) => {}
            Statement::Bullets(listed) | Statement::Rows(listed) | Statement::Scenarios(listed) => {
                criteria.extend_from_slice(listed);
            }
            Statement::Prose(words) => {
                let precedes_criteria = group.get(place + 1).map_or(precedes_subheading, Statement::lists_criteria);
                let only_leads_in = precedes_criteria && ends_with_colon(words);
                if prose_counts && !only_leads_in {
                    criteria.push(words.clone());
                }
            }
            Statement::Subheading | Statement::Aside => {}
        }
    }
}

impl Statement {
    fn of(content: &str, block: &Block) -> Self {
        let source = &content[block.range.clone()];
        // A block starts after the indent of its first line, against which its other bullets are measured.
        let line_start = content[..block.range.start].rfind('\n').map_or(0, |end| end + 1);
        let indented = &content[line_start..block.range.end];
        match block.shape {
            Shape::Subheading => Self::Subheading,
            Shape::Item => Self::Bullets(bullets::in_item(source)),
            Shape::Paragraph => bullets::in_text(indented)
                .map(Self::Bullets)
                .or_else(|| table::rows(source).map(Self::Rows))
                .unwrap_or_else(|| Self::Prose(block.flattened(content))),
            // Bullets that a word processor has indented are code to markdown.
            Shape::Other if bullets::opens(source) => bullets::in_text(indented).map_or(Self::Aside, Self::Bullets),
            Shape::Other => scenarios::in_fence(source).map_or(Self::Aside, Self::Scenarios),
        }
    }

    fn lists_criteria(&self) -> bool {
        matches!(self, Self::Bullets(_) | Self::Rows(_) | Self::Scenarios(_))
    }

    /// Whether it is a criterion such as "Prices round as follows:", whose table is a part of it.
    fn announces_its_examples(&self) -> bool {
        matches!(self, Self::Bullets(listed) if listed.last().is_some_and(|last| ends_with_colon(last)))
    }
}

fn ends_with_colon(words: &str) -> bool {
    words.trim_end_matches(['*', '_']).ends_with(':')
}
