//! A short cut past the markdown parser, for a body of nothing but headings, bullets, prose and one-line comments.
//!
//! Most specs are that, and parsing their inline markup was the largest cost of reading a queue. At any other line
//! this gives up. A property test and a fuzzer hold it to the parser's result.

use std::ops::Range;

use pulldown_cmark::HeadingLevel;

use super::piece::{Piece, Shape};
use crate::base::text;

pub fn pieces(content: &str, body: usize) -> Option<Vec<(Piece, Range<usize>)>> {
    let mut pieces: Vec<(Piece, Range<usize>)> = Vec::with_capacity(48);
    // The block that a line could still add to, and whether its last paragraph is open.
    let (mut open, mut is_mid_paragraph) = (None, false);
    let mut end = body;
    for whole in text::lines_with_ends(&content[body..]) {
        let range = end..end + whole.len();
        end = range.end;
        let line = whole.strip_suffix('\n').map_or(whole, |line| line.strip_suffix('\r').unwrap_or(line));
        let indented = line.trim_start_matches(' ');
        let hashes = line.bytes().take_while(|&byte| byte == b'#').count();
        let starts = match line.len() - indented.len() {
            _ if memchr::memchr(b'\r', line.as_bytes()).is_some() => return None,
            0 if line.is_empty() => {
                is_mid_paragraph = false;
                continue;
            }
            0 if line.starts_with("<!-- ") && line.ends_with("-->") => {
                (open, is_mid_paragraph) = (None, false);
                continue;
            }
            0 if line[hashes..].starts_with(' ') => Some(Piece::Heading(HeadingLevel::try_from(hashes).ok()?)),
            0 if is_bullet(line) => Some(Piece::Block(Shape::Item)),
            0 if is_prose(line) => (!is_mid_paragraph).then_some(Piece::Block(Shape::Paragraph)),
            2..=5 if open == Some(Piece::Block(Shape::Item)) && (is_prose(indented) || is_bullet(indented)) => None,
            _ => return None,
        };
        match starts {
            Some(piece) => pieces.push((piece, range)),
            None => pieces.last_mut()?.1.end = range.end,
        }
        open = starts.or(open);
        is_mid_paragraph = matches!(open, Some(Piece::Block(_)));
    }
    Some(pieces)
}

fn is_bullet(line: &str) -> bool {
    line.strip_prefix("- ")
        .is_some_and(|item| is_prose(item) || ["[ ] ", "[x] ", "[X] "].iter().any(|mark| item.starts_with(mark)))
}

/// It can open no block but a paragraph.
fn is_prose(line: &str) -> bool {
    let bare = line.strip_prefix("**").unwrap_or(line);
    bare.starts_with(char::is_alphabetic)
        || line.starts_with(['"', '('])
        || (line.starts_with('`') && !line.starts_with("``"))
}

/// Whether the short cut, where it applies, finds what the parser does.
#[cfg(any(test, fuzzing))]
pub fn short_cut_agrees(content: &str) -> bool {
    let text = |pieces: Vec<(Piece, Range<usize>)>| {
        pieces.into_iter().map(|(piece, range)| (piece, range.start, content[range].trim_end()))
    };
    pieces(content, 0).is_none_or(|pieces| text(pieces).eq(text(super::markdown::pieces(content, 0))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_short_cut_finds_what_the_parser_does(lines in prop::collection::vec(prop::sample::select(vec![
            "", "", "\r", "# A", "## é #", "# ", "- a", "- [ ] a\r", "- **B:** c", "a", "`a`", "(a", "  a", "  - a", "    - a",
            "     a", "<!-- a -->", "a  ", "a\\", "- [x] ",
        ]), 0..14)) {
            prop_assert!(short_cut_agrees(&lines.join("\n")));
            prop_assert!(pieces("# A\n\n- a\n  b\n", 0).is_some());
        }
    }
}
