//! Finds the front matter, as byte ranges of the file's own text.

use std::ops::Range;

use gray_matter::engine::Engine;
use gray_matter::{Matter, Pod};
use serde::de::IgnoredAny;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::{text, yaml};

/// Where a file's front matter is.
pub struct FrontMatter {
    /// The whole lines between the two `---`.
    pub yaml: Range<usize>,
    /// The number of the first of those lines.
    pub first_line: usize,
    /// Where the markdown starts.
    pub body: usize,
}

/// An engine that parses nothing, so that gray_matter only delimits. Its own engines would turn `id: 007` into a number.
struct Unparsed;

impl Engine for Unparsed {
    fn parse(_: &str) -> gray_matter::Result<Pod> {
        Ok(Pod::Null)
    }
}

/// Finds the front matter, if the file opens with one. It is an error if that is never closed.
pub fn locate(content: &str) -> Result<Option<FrontMatter>, Finding> {
    let from_opening = content.trim_start();
    let Some((opening, inside)) = from_opening.split_once('\n') else { return Ok(None) };
    if opening.trim_end() != "---" {
        return Ok(None);
    }
    let start = content.len() - inside.len();
    let first_line = text::line_at(content, start);

    // gray_matter copies all that it is given several times, so it gets no more than it could need.
    let head_length = from_opening.len() - inside.len() + length_through_closing_line(inside);
    let mut lines_left = count_lines_with_text(&from_opening[..head_length]);
    let mut end = start;
    for line in text::lines_with_ends(inside) {
        match (line.trim_end(), lines_left) {
            ("", _) => {}
            ("---", 0) => return Ok(Some(FrontMatter { yaml: start..end, first_line, body: end + line.len() })),
            (_, 0) => break,
            _ => lines_left -= 1,
        }
        end += line.len();
    }
    Err(Finding::error(Code::BadFrontMatter, first_line - 1, "the front matter is never closed")
        .hint("end it with a line that holds only `---`"))
}

/// The length up to the end of the first `---` line, or the whole length if there is none.
fn length_through_closing_line(inside: &str) -> usize {
    let mut length = 0;
    for line in text::lines_with_ends(inside) {
        length += line.len();
        if line.trim_end() == "---" {
            break;
        }
    }
    length
}

/// Counts the lines that hold text in the front matter that gray_matter finds, which is none if it finds no front
/// matter. Its result is trimmed and has lost its CRs, so it cannot be measured in bytes.
fn count_lines_with_text(head: &str) -> usize {
    let Ok(found) = Matter::<Unparsed>::new().parse::<IgnoredAny>(head) else { return 0 };
    text::lines_with_ends(&found.matter).filter(|line| !line.trim().is_empty()).count()
}

/// Splits any file that has front matter into its keys and the text after them.
pub fn split_front_matter(content: &str) -> Result<Option<(yaml::Node, &str)>, Finding> {
    let Some(front) = locate(content)? else { return Ok(None) };
    let keys = yaml::parse(&content[front.yaml], front.first_line)?;
    Ok(Some((keys, &content[front.body..])))
}

/// The text after the front matter, or all of it if it has no front matter that can be read.
pub fn body_of(content: &str) -> &str {
    match split_front_matter(content) {
        Ok(Some((_, body))) => body,
        Ok(None) | Err(_) => content,
    }
}
