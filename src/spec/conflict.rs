//! Finds a merge conflict that git left in a file.

use crate::base::code::Code;
use crate::base::finding::Finding;

/// A conflict that git left, unless it is quoted whole inside a code fence.
pub fn conflict_marker(content: &str) -> Option<Finding> {
    memchr::memchr(b'<', content.as_bytes()).filter(|&first| content[first..].contains("<<<<<<< "))?;
    let mut fenced = false;
    let mut opened = None;
    for (number, line) in (1..).zip(content.lines()) {
        if opened.is_none() && (line.starts_with("```") || line.starts_with("~~~")) {
            fenced = !fenced;
        } else if line.starts_with("<<<<<<< ") && !fenced {
            opened = opened.or(Some(number));
        } else if let Some(first) = opened.filter(|_| line.starts_with(">>>>>>> ")) {
            let finding = Finding::error(Code::ConflictMarker, first, "a merge conflict is not resolved");
            return Some(finding.hint("keep one side, and delete the marker lines"));
        }
    }
    None
}
