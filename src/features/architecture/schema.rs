//! The format's schema, with its two extensions: `instructions` for `prompt`, and a top-level `description`.

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::suggest;
use crate::base::yaml::{Node, Value};

#[derive(Clone, Copy)]
enum Shape {
    Id,
    Text,
    /// Whether it may be empty.
    Texts(bool),
    TextOrTexts,
    ListOf(&'static [Key]),
}

/// Its name, its shape, and whether it is required.
type Key = (&'static str, Shape, bool);

const ID: Key = ("id", Shape::Id, true);
const NAME: Key = ("name", Shape::Text, false);
const DESCRIPTION: Key = ("description", Shape::Text, false);
const MAP: &[Key] =
    &[ID, NAME, DESCRIPTION, ("systems", Shape::ListOf(SYSTEM), true), ("loops", Shape::ListOf(LOOP), true)];
const SYSTEM: &[Key] = &[
    ID,
    NAME,
    DESCRIPTION,
    ("url", Shape::Text, false),
    ("repository", Shape::Text, false),
    ("connector", Shape::Text, false),
];
const LOOP: &[Key] = &[
    ID,
    NAME,
    DESCRIPTION,
    ("owner", Shape::Text, false),
    ("trigger", Shape::TextOrTexts, false),
    ("observe", Shape::Texts(false), true),
    ("act", Shape::Texts(false), true),
    ("prompt", Shape::Text, true),
    ("model", Shape::Text, false),
    ("tools", Shape::Texts(true), false),
];

pub fn findings(node: &Node) -> Vec<Finding> {
    let mut found = Vec::new();
    object(node, MAP, &mut found);
    found
}

fn fault(line: usize, message: String, hint: impl Into<String>) -> Finding {
    Finding::error(Code::Schema, line, message).hint(hint)
}

fn object(node: &Node, keys: &[Key], found: &mut Vec<Finding>) {
    let Value::Map(fields) = &node.value else {
        return found.push(fault(node.line, "this must be a set of keys".into(), "write one `key: value` a line"));
    };
    let name_of = |typed: &'_ str| {
        if typed == "instructions" && node.get("prompt").is_none() { "prompt".to_owned() } else { typed.to_owned() }
    };
    for (name, ..) in
        keys.iter().filter(|(name, _, required)| *required && fields.iter().all(|field| name_of(&field.key) != *name))
    {
        found.push(fault(node.line, format!("`{name}` is missing"), "add it"));
    }
    for field in fields {
        let Some((name, shape, _)) = keys.iter().find(|(name, ..)| *name == name_of(&field.key)) else {
            let meant = suggest::most_like(&field.key, keys.iter().map(|(name, ..)| *name));
            found.push(fault(
                field.line,
                format!("`{}` is not a key here", field.key),
                meant.map_or("remove it".into(), |meant| format!("did you mean `{meant}`?")),
            ));
            continue;
        };
        let list = if let Value::List(items) = &field.node.value { Some(items) } else { None };
        let texts = |may_be_empty| {
            list.is_some_and(|items| (may_be_empty || !items.is_empty()) && items.iter().all(Node::is_string))
        };
        let (fits, must_be) = match *shape {
            Shape::Id => (
                field.node.is_string() && field.node.text().is_some_and(is_id),
                "lower-case letters, digits and `-`, not starting with `-`",
            ),
            Shape::Text => (field.node.is_string(), "text"),
            Shape::Texts(may_be_empty) => {
                (texts(may_be_empty), if may_be_empty { "a list of text" } else { "a list of text, and not empty" })
            }
            Shape::TextOrTexts => (field.node.is_string() || texts(false), "text, or a list of text that is not empty"),
            Shape::ListOf(keys) => {
                list.into_iter().flatten().for_each(|item| object(item, keys, found));
                (list.is_some_and(|items| !items.is_empty()), "a list, and not empty")
            }
        };
        found.extend((!fits).then(|| {
            fault(
                field.line,
                format!("`{name}` must be {must_be}"),
                "correct it; put quotes around text that looks like a number",
            )
        }));
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}
