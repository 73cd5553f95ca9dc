//! A short cut past the markdown parser, for a body of nothing but headings, bullets, prose and one-line comments.
//!
//! Most specs are that, and parsing their inline markup was the largest cost of reading a queue. At any other line
//! this gives up. A property test and a fuzzer hold it to the parser's result. Only `Outline::of` calls it.

use pulldown_cmark::HeadingLevel;

use super::piece::{Piece, Pieces, Shape};
use crate::base::text;

/// Reads the body, which starts at this offset of the file. It is `None` if any line needs the parser.
pub fn pieces(content: &str, body_start: usize) -> Option<Pieces> {
    let mut pieces: Pieces = Vec::with_capacity(48);
    // The piece that a line could still add to, and whether its last paragraph is open.
    let mut open = None;
    let mut is_mid_paragraph = false;
    let mut end = body_start;
    for whole in text::lines_with_ends(&content[body_start..]) {
        let range = end..end + whole.len();
        end = range.end;
        match classify(without_line_end(whole), open, is_mid_paragraph)? {
            Line::Blank => is_mid_paragraph = false,
            Line::Comment => {
                open = None;
                is_mid_paragraph = false;
            }
            Line::Starts(piece) => {
                pieces.push((piece, range));
                open = Some(piece);
                is_mid_paragraph = matches!(piece, Piece::Block(_));
            }
            Line::Continues => {
                let (_, last_range) = pieces.last_mut()?;
                last_range.end = range.end;
                is_mid_paragraph = true;
            }
        }
    }
    Some(pieces)
}

/// What one line does.
enum Line {
    Blank,
    Comment,
    Starts(Piece),
    /// It adds to the open paragraph or item.
    Continues,
}

/// Says what a line does, or `None` if only the parser can tell.
fn classify(line: &str, open: Option<Piece>, is_mid_paragraph: bool) -> Option<Line> {
    if line.is_empty() {
        return Some(Line::Blank);
    }
    if memchr::memchr(b'\r', line.as_bytes()).is_some() {
        return None;
    }
    let unindented = line.trim_start_matches(' ');
    let indent = line.len() - unindented.len();
    if indent > 0 {
        let is_in_item = (2..=5).contains(&indent) && open == Some(Piece::Block(Shape::Item));
        let continues = is_in_item && (is_prose(unindented) || is_bullet(unindented));
        return continues.then_some(Line::Continues);
    }
    let hashes = line.bytes().take_while(|&byte| byte == b'#').count();
    if line.starts_with("<!-- ") && line.ends_with("-->") {
        Some(Line::Comment)
    } else if line[hashes..].starts_with(' ') {
        let level = HeadingLevel::try_from(hashes).ok()?;
        Some(Line::Starts(Piece::Heading(level)))
    } else if is_bullet(line) {
        Some(Line::Starts(Piece::Block(Shape::Item)))
    } else if !is_prose(line) {
        None
    } else if is_mid_paragraph {
        Some(Line::Continues)
    } else {
        Some(Line::Starts(Piece::Block(Shape::Paragraph)))
    }
}

fn without_line_end(whole: &str) -> &str {
    let Some(line) = whole.strip_suffix('\n') else { return whole };
    line.strip_suffix('\r').unwrap_or(line)
}

fn is_bullet(line: &str) -> bool {
    let Some(item) = line.strip_prefix("- ") else { return false };
    is_prose(item) || ["[ ] ", "[x] ", "[X] "].iter().any(|checkbox| item.starts_with(checkbox))
}

/// Whether a line can open no block but a paragraph.
fn is_prose(line: &str) -> bool {
    let bare = line.strip_prefix("**").unwrap_or(line);
    bare.starts_with(char::is_alphabetic)
        || line.starts_with(['"', '('])
        || (line.starts_with('`') && !line.starts_with("``"))
}

/// Whether the short cut, where it applies, finds what the parser does.
#[cfg(any(test, fuzzing))]
pub fn short_cut_agrees(content: &str) -> bool {
    let Some(found) = pieces(content, 0) else { return true };
    let expected = super::markdown::pieces(content, 0);
    found.len() == expected.len()
        && found.into_iter().zip(expected).all(|((piece, range), (expected_piece, expected_range))| {
            piece == expected_piece
                && range.start == expected_range.start
                && content[range].trim_end() == content[expected_range].trim_end()
        })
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
