//! Finds keys and sections that are written in a form which is not read, so that none is lost in silence.

use super::front_matter;
use super::outline::{Outline, Section};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::text;

/// Keys that tell a spec's front matter from any other YAML.
const TELLING_KEYS: [&str; 3] = ["risk", "verification", "grill"];

/// Looks at what stands between the start of the body and its first known heading.
pub fn finding(content: &str, body_start: usize, outline: &Outline) -> Option<Finding> {
    let end = outline.parts.first().map_or(content.len(), |part| part.heading.start);
    let opening = content[body_start..end].trim_start();
    let start = end - opening.len();
    let (offset, message, hint) = if opens_with_toml(opening) {
        (
            start,
            "front matter between `+++` lines is TOML, and none of its keys is read",
            "write them between `---` lines, as in `risk: high`",
        )
    } else {
        (
            start + fenced_spec(opening, outline)?,
            "the spec is inside a code fence, so its keys and sections are not read",
            "delete the two lines of the fence, and any text before it",
        )
    };
    Some(Finding::error(Code::UnreadSpec, text::line_at(content, offset), message).hint(hint))
}

fn opens_with_toml(text: &str) -> bool {
    text.trim_start().lines().next().is_some_and(|line| line.trim_end() == "+++")
}

/// The offset of the first fence, if that holds a spec's keys, or the only criteria.
fn fenced_spec(opening: &str, outside: &Outline) -> Option<usize> {
    let mut offset = 0;
    for line in text::lines_with_ends(opening) {
        if ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark)) {
            let inside = &opening[offset + line.len()..];
            let is_spec = opens_with_keys(inside) || (!has_criteria(outside) && has_criteria(&Outline::of(inside, 0)));
            return is_spec.then_some(offset);
        }
        offset += line.len();
    }
    None
}

fn opens_with_keys(inside: &str) -> bool {
    let Ok(Some(front)) = front_matter::locate(inside) else { return opens_with_toml(inside) };
    let mut keys = inside[front.yaml].lines().filter_map(|line| line.split_once(':')).map(|(key, _)| key);
    keys.any(|key| TELLING_KEYS.iter().any(|telling| key.eq_ignore_ascii_case(telling)))
}

fn has_criteria(outline: &Outline) -> bool {
    outline.blocks(Section::Criteria).next().is_some() || !outline.definition_of_done.is_empty()
}
