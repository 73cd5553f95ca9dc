//! Reads the manifests that are XML.

use roxmltree::{Document, Node};

/// The parser calls itself for each level.
const MAX_NESTING: usize = 128;
/// Past this place lines are not counted, since each count starts at the top.
const LAST_COUNTED: usize = 256 << 10;

/// `None` if the text is malformed, or nests too deep.
pub fn parse(text: &str) -> Option<Document<'_>> {
    let mut depth = 0_usize;
    for tag in text.split('<').skip(1) {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag.contains("/>") {
            depth += 1;
        }
        if depth > MAX_NESTING {
            return None;
        }
    }
    Document::parse(text.trim_start()).ok()
}

/// An element with all that it holds, as text that its comments and its layout do not change.
pub fn outline(element: Node<'_, '_>) -> String {
    let mut attributes: Vec<String> =
        element.attributes().map(|one| format!(" {}={}", one.name(), one.value())).collect();
    attributes.sort();
    let inner: String = element.children().filter(Node::is_element).map(outline).collect();
    format!("<{}{}>{}{inner}</>", name(element), attributes.concat(), text(element))
}

pub fn name<'a>(element: Node<'a, '_>) -> &'a str {
    element.tag_name().name()
}

/// The text that stands directly in an element, with one space for each run of blanks.
pub fn text(element: Node<'_, '_>) -> String {
    let whole: String = element.children().filter(Node::is_text).filter_map(|node| node.text()).collect();
    whole.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text of the child with this name. It is empty if there is none.
pub fn text_of(element: Node<'_, '_>, child: &str) -> String {
    element.children().find(|node| name(*node) == child).map(text).unwrap_or_default()
}

/// The line of an element in the text that was given to `parse`.
pub fn line(element: Node<'_, '_>, text: &str) -> Option<usize> {
    let place = element.range().start + text.len() - text.trim_start().len();
    (place <= LAST_COUNTED).then(|| text[..place].matches('\n').count() + 1)
}
