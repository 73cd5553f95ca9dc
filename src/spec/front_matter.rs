//! Finds the front matter, as byte ranges of the file's own text.

use std::ops::Range;

use gray_matter::engine::Engine;
use gray_matter::{Matter, Pod};
use serde::de::IgnoredAny;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::{text, yaml};

pub struct FrontMatter {
    /// The whole lines between the two `---`.
    pub yaml: Range<usize>,
    pub first_line: usize,
    /// Where the markdown starts.
    pub body: usize,
}

/// gray_matter only delimits: its own engines would turn `id: 007` into a number.
struct Unparsed;

impl Engine for Unparsed {
    fn parse(_: &str) -> gray_matter::Result<Pod> {
        Ok(Pod::Null)
    }
}

pub fn locate(content: &str) -> Result<Option<FrontMatter>, Finding> {
    let from_opening = content.trim_start();
    let Some((_, inside)) = from_opening.split_once('\n').filter(|(first, _)| first.trim_end() == "---") else {
        return Ok(None);
    };
    let start = content.len() - inside.len();
    let first_line = text::line_at(content, start);
    // It copies all that it is given several times, so it gets no more than it could need.
    let mut length = from_opening.len() - inside.len();
    text::lines_with_ends(inside).inspect(|line| length += line.len()).find(|line| line.trim_end() == "---");
    let head = &from_opening[..length];
    let matter = Matter::<Unparsed>::new().parse::<IgnoredAny>(head).map(|found| found.matter);

    // Its result is trimmed and has lost its CRs, so it is measured in lines that hold text.
    let mut unmatched =
        text::lines_with_ends(&matter.unwrap_or_default()).filter(|line| !line.trim().is_empty()).count();
    let mut end = start;
    for line in text::lines_with_ends(inside) {
        match (line.trim_end(), unmatched) {
            ("", _) => {}
            ("---", 0) => return Ok(Some(FrontMatter { yaml: start..end, first_line, body: end + line.len() })),
            (_, 0) => break,
            _ => unmatched -= 1,
        }
        end += line.len();
    }
    Err(Finding::error(Code::BadFrontMatter, first_line - 1, "the front matter is never closed")
        .hint("end it with a line that holds only `---`"))
}

/// For other files that have front matter: its keys, and the text after it.
pub fn split_front_matter(content: &str) -> Result<Option<(yaml::Node, &str)>, Finding> {
    let Some(front) = locate(content)? else { return Ok(None) };
    Ok(Some((yaml::parse(&content[front.yaml], front.first_line)?, &content[front.body..])))
}

/// All of it, if it has no front matter that can be read.
pub fn body_of(content: &str) -> &str {
    split_front_matter(content).ok().flatten().map_or(content, |(_, body)| body)
}
