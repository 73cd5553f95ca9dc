//! Finds the pieces of any body, with the markdown parser.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::piece::{Piece, Pieces, Shape};

/// Reads the body, which starts at this offset of the file.
pub fn pieces(content: &str, body_start: usize) -> Pieces {
    let mut pieces = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(&content[body_start..]).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                let range = range.start + body_start..range.end + body_start;
                let source = &content[range.clone()];
                if matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(_))) && !is_closed(source) {
                    pieces.push((Piece::OpenFence, range.clone()));
                }
                if let Some(piece) = top_level_piece(&tag, depth, source) {
                    pieces.push((piece, range));
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    pieces
}

/// The piece that a tag opens. A list stands for its items, and a comment is no piece.
fn top_level_piece(tag: &Tag<'_>, depth: i32, source: &str) -> Option<Piece> {
    match (depth, tag) {
        (0, Tag::Heading { level, .. }) => Some(Piece::Heading(*level)),
        (1, Tag::Item) => Some(Piece::Block(Shape::Item)),
        (0, Tag::Paragraph) => Some(Piece::Block(Shape::Paragraph)),
        (0, Tag::List(_)) => None,
        (0, Tag::HtmlBlock) if source.trim_start().starts_with("<!--") => None,
        (0, _) => Some(Piece::Block(Shape::Other)),
        _ => None,
    }
}

fn is_closed(fence: &str) -> bool {
    let mut lines = fence.lines().map(|line| line.trim_matches([' ', '\t', '>']));
    let opening = lines.next().unwrap_or_default();
    let mark = if opening.starts_with('~') { '~' } else { '`' };
    let length = opening.len() - opening.trim_start_matches(mark).len();
    lines.next_back().is_some_and(|last| last.len() >= length && last.chars().all(|c| c == mark))
}
