//! Finds the pieces of any body, with the markdown parser.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::piece::{Piece, Shape};

pub fn pieces(content: &str, body: usize) -> Vec<(Piece, Range<usize>)> {
    let (mut pieces, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new(&content[body..]).into_offset_iter() {
        let range = range.start + body..range.end + body;
        let Event::Start(tag) = event else {
            depth -= i32::from(matches!(event, Event::End(_)));
            continue;
        };
        if matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(_))) && !is_closed(&content[range.clone()]) {
            pieces.push((Piece::OpenFence, range.clone()));
        }
        let piece = match (depth, tag) {
            (0, Tag::Heading { level, .. }) => Some(Piece::Heading(level)),
            (1, Tag::Item) => Some(Piece::Block(Shape::Item)),
            (0, Tag::Paragraph) => Some(Piece::Block(Shape::Paragraph)),
            (0, Tag::List(_)) => None,
            (0, Tag::HtmlBlock) if content[range.clone()].trim_start().starts_with("<!--") => None,
            (0, _) => Some(Piece::Block(Shape::Other)),
            _ => None,
        };
        pieces.extend(piece.map(|piece| (piece, range)));
        depth += 1;
    }
    pieces
}

fn is_closed(fence: &str) -> bool {
    let mut lines = fence.lines().map(|line| line.trim_matches([' ', '\t', '>']));
    let opening = lines.next().unwrap_or_default();
    let mark = if opening.starts_with('~') { '~' } else { '`' };
    let length = opening.len() - opening.trim_start_matches(mark).len();
    lines.next_back().is_some_and(|last| last.len() >= length && last.chars().all(|c| c == mark))
}
