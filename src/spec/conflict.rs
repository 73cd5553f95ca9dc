//! Finds a merge conflict that git left in a file.

use crate::base::code::Code;
use crate::base::finding::Finding;

/// Finds the first conflict that git left, unless it is quoted whole inside a code fence.
pub fn conflict_marker(content: &str) -> Option<Finding> {
    // Most files hold no `<` at all, which is far quicker to see than that no line starts a conflict.
    let first_bracket = memchr::memchr(b'<', content.as_bytes())?;
    if !content[first_bracket..].contains("<<<<<<< ") {
        return None;
    }
    let mut in_fence = false;
    let mut opened_at = None;
    for (number, line) in (1..).zip(content.lines()) {
        if let Some(first_line) = opened_at {
            if line.starts_with(">>>>>>> ") {
                let finding = Finding::error(Code::ConflictMarker, first_line, "a merge conflict is not resolved");
                return Some(finding.hint("keep one side, and delete the marker lines"));
            }
        } else if line.starts_with("```") || line.starts_with("~~~") {
            in_fence = !in_fence;
        } else if line.starts_with("<<<<<<< ") && !in_fence {
            opened_at = Some(number);
        }
    }
    None
}
