//! Checks a map against the format's schema, with its two extensions: `instructions` for `prompt`, and a top-level
//! `description`.
//!
//! Reading the map into its serde types cannot do this job. Serde stops at the first mismatch, where this reports
//! every one. And `base::yaml` is lenient on purpose: it takes `12` for text, one value for a list of one, and a null
//! for a missing key, all of which the format's own schema refuses.

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::suggest;
use crate::base::yaml::{Field, Node, Value};

/// What a key's value must be.
#[derive(Clone, Copy)]
enum Shape {
    Id,
    Text,
    Texts,
    NonEmptyTexts,
    TextOrTexts,
    ListOf(&'static [Key]),
}

struct Key {
    name: &'static str,
    shape: Shape,
    is_required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, is_required: true }
}

const fn optional(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, is_required: false }
}

const ID: Key = required("id", Shape::Id);
const NAME: Key = optional("name", Shape::Text);
const DESCRIPTION: Key = optional("description", Shape::Text);
const MAP: &[Key] =
    &[ID, NAME, DESCRIPTION, required("systems", Shape::ListOf(SYSTEM)), required("loops", Shape::ListOf(LOOP))];
const SYSTEM: &[Key] = &[
    ID,
    NAME,
    DESCRIPTION,
    optional("url", Shape::Text),
    optional("repository", Shape::Text),
    optional("connector", Shape::Text),
];
const LOOP: &[Key] = &[
    ID,
    NAME,
    DESCRIPTION,
    optional("owner", Shape::Text),
    optional("trigger", Shape::TextOrTexts),
    required("observe", Shape::NonEmptyTexts),
    required("act", Shape::NonEmptyTexts),
    required("prompt", Shape::Text),
    optional("model", Shape::Text),
    optional("tools", Shape::Texts),
];

impl Shape {
    /// Whether the value has this shape. The objects in a list are checked apart.
    fn fits(self, node: &Node) -> bool {
        match (self, &node.value) {
            (Self::Id, Value::Text(text)) => node.is_string() && is_id(text),
            (Self::Text | Self::TextOrTexts, Value::Text(_)) => node.is_string(),
            (Self::Texts, Value::List(items)) => items.iter().all(Node::is_string),
            (Self::NonEmptyTexts | Self::TextOrTexts, Value::List(items)) => {
                !items.is_empty() && items.iter().all(Node::is_string)
            }
            (Self::ListOf(_), Value::List(items)) => !items.is_empty(),
            _ => false,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Id => "lower-case letters, digits and `-`, not starting with `-`",
            Self::Text => "text",
            Self::Texts => "a list of text",
            Self::NonEmptyTexts => "a list of text, and not empty",
            Self::TextOrTexts => "text, or a list of text that is not empty",
            Self::ListOf(_) => "a list, and not empty",
        }
    }
}

pub fn findings(node: &Node) -> Vec<Finding> {
    let mut found = Vec::new();
    check_object(node, MAP, &mut found);
    found
}

fn check_object(node: &Node, keys: &[Key], found: &mut Vec<Finding>) {
    let Value::Map(fields) = &node.value else {
        found.push(violation(node.line, "this must be a set of keys".into(), "write one `key: value` a line"));
        return;
    };
    for key in keys {
        if key.is_required && !fields.iter().any(|field| key_name(field, node) == key.name) {
            found.push(violation(node.line, format!("`{}` is missing", key.name), "add it"));
        }
    }
    for field in fields {
        match keys.iter().find(|key| key.name == key_name(field, node)) {
            Some(key) => check_value(field, key, found),
            None => found.push(unknown_key(field, keys)),
        }
    }
}

/// The key that a field stands for: `instructions` is `prompt`, in an object that has no `prompt`.
fn key_name<'f>(field: &'f Field, object: &Node) -> &'f str {
    if field.key == "instructions" && object.get("prompt").is_none() { "prompt" } else { &field.key }
}

fn check_value(field: &Field, key: &Key, found: &mut Vec<Finding>) {
    if let (Shape::ListOf(keys), Value::List(items)) = (key.shape, &field.node.value) {
        for item in items {
            check_object(item, keys, found);
        }
    }
    if !key.shape.fits(&field.node) {
        let message = format!("`{}` must be {}", key.name, key.shape.description());
        found.push(violation(field.line, message, "correct it; put quotes around text that looks like a number"));
    }
}

fn unknown_key(field: &Field, keys: &[Key]) -> Finding {
    let hint = match suggest::most_like(&field.key, keys.iter().map(|key| key.name)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "remove it".to_owned(),
    };
    violation(field.line, format!("`{}` is not a key here", field.key), hint)
}

fn violation(line: usize, message: String, hint: impl Into<String>) -> Finding {
    Finding::error(Code::Schema, line, message).hint(hint)
}

fn is_id(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::yaml;
    use crate::features::architecture::Map;

    #[test]
    fn one_pass_finds_every_fault_that_the_serde_types_let_through() {
        let source =
            "id: m\nname: 12\ndescription:\nsystems: [{id: s}]\nloops:\n- {id: l, observe: s, act: [s], prompt: p}\n";
        let node = yaml::parse(source, 1).unwrap();
        assert!(node.read::<Map>().is_ok());
        let found: Vec<String> =
            findings(&node).iter().map(|finding| format!("{}: {}", finding.line, finding.message)).collect();
        let expected = [
            "2: `name` must be text",
            "3: `description` must be text",
            "6: `observe` must be a list of text, and not empty",
        ];
        assert_eq!(found, expected);
    }
}
