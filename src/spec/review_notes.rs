//! What an agent in a chat has written under a spec's Review Notes.

use pulldown_cmark::{Event, Parser, Tag};

use super::body_of;

/// The section's text, less its comments. Empty if there is no such section.
pub fn review_notes(content: &str) -> String {
    let body = body_of(content);
    let mut notes = String::new();
    // The level of the section's heading, while its blocks are being read.
    let mut section = None;
    let mut read_to = 0;
    for (event, span) in Parser::new(body).into_offset_iter() {
        let Event::Start(tag) = event else { continue };
        if span.start < read_to {
            continue;
        }
        read_to = span.end;
        let block = &body[span];
        match tag {
            Tag::Heading { level, .. } if section.is_none_or(|open| level <= open) => {
                section = block.to_lowercase().contains("review notes").then_some(level);
            }
            Tag::HtmlBlock => {}
            _ if section.is_some() => notes = format!("{notes}{}\n", block.trim_end()),
            _ => {}
        }
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notes_end_at_the_next_section_and_hold_no_comment() {
        let spec =
            "---\nid: a\n---\n# Context\nNo.\n# Review notes\n<!-- Hint. -->\n- One.\n## Open\nTwo.\n# Other\nNo.\n";
        assert_eq!(review_notes(spec), "- One.\n## Open\nTwo.\n");
    }
}
