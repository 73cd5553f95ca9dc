//! One spelling for strings and numbers that mean the same.

use super::node::Node;
use super::role::Role;

/// Makes a plain string one leaf, whatever its quotes. One with code in it keeps its parts.
pub fn read_string(node: &mut Node, source: &str) {
    if node.walk().any(|part| part.role == Role::Name || part.role == Role::Call) {
        let is_quote = |part: &Node| part.role != Role::Text && part.text.ends_with(['"', '\'', '`']);
        node.children.retain(|part| !is_quote(part));
        return;
    }
    node.children.clear();
    let Some((prefix, content)) = unquoted(source) else {
        node.text = source.to_owned();
        return;
    };
    node.text = content.replace("\\\"", "\"").replace("\\'", "'");
    // The kind of quote decides what a backslash does in some languages, and the prefix does in others.
    if prefix.contains(['b', 'B']) {
        node.text.insert_str(0, "b:");
    }
    if prefix.contains(['r', 'R', '@']) {
        node.text = node.text.replace('\\', "\\\\");
    }
}

fn unquoted(source: &str) -> Option<(&str, &str)> {
    let start = source.find(['"', '\'', '`'])?;
    let (prefix, quoted) = source.split_at(start);
    if prefix.len() > 4 || !prefix.chars().all(|letter| letter.is_ascii_alphabetic() || "#@$".contains(letter)) {
        return None;
    }
    let quoted = quoted.trim_end_matches('#');
    let mut quotes = ["\"\"\"", "'''", "\"", "'", "`"].into_iter();
    Some((prefix, quotes.find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?))
}

/// `1_000` is `1000`, and `0xFF` is `0xff`.
pub fn spelled_plainly(literal: &str) -> String {
    let is_number = literal.starts_with(|first: char| first.is_ascii_digit());
    if is_number { literal.replace('_', "").to_lowercase() } else { literal.to_owned() }
}
