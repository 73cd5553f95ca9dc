//! Masks the strings of a JSON document, and never its keys, numbers or syntax.

use std::borrow::Cow;

use serde_json::Value;

use super::{secrets, shapes, text};
use crate::base::text::{drives_a_terminal, inert};

/// How the keys end that hold what an agent, a command or an error said.
const SAID: &str =
    "message reason hint error fault output question notes lessons loops summary step command body context";
/// The keys that hold code.
const CODE: [&str; 3] = ["patch", "prompt", "script"];
/// What a record must give back exactly: signed flags, a run's options, and a loop's pinned text.
const EXACT: [&str; 3] = ["flags", "choices", "definition"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Output,
    /// It is read back, and its names and signatures must still hold then.
    Record,
}

/// Masks the compact text of a document that is printed or sent. Nothing in the result can drive a terminal.
pub fn json(document: String) -> String {
    let document = masked(&document, Purpose::Output).map_or(document, |value| value.to_string());
    if document.is_ascii() && !document.contains('\u{7f}') {
        return document;
    }
    // JSON's own escapes cover only the first 32 controls.
    let mut escaped = String::with_capacity(document.len());
    for letter in document.chars() {
        if drives_a_terminal(letter) {
            escaped += &format!("\\u{:04x}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// Masks a document that is sent.
pub fn value(mut document: Value) -> Value {
    mask_strings("", &mut document, Purpose::Output);
    document
}

/// Masks the text of a record, which stays indented or on one line. One that holds no secret keeps its bytes.
pub fn record(document: String) -> String {
    match masked(&document, Purpose::Record) {
        Some(value) if document.contains('\n') => format!("{value:#}"),
        Some(value) => value.to_string(),
        None => document,
    }
}

/// `None` if there is nothing to mask. Most documents are not even parsed.
fn masked(document: &str, purpose: Purpose) -> Option<Value> {
    let may_hold_home = || purpose == Purpose::Record && text::home().is_some_and(|home| document.contains(&home));
    let is_suspect = secrets::known().may_be_in(document)
        || document.contains("\\u00")
        || shapes::may_hold_a_token(document)
        || shapes::url_logins(document).next().is_some()
        || may_hold_home();
    if !is_suspect {
        return None;
    }
    let mut value = serde_json::from_str(document).ok()?;
    mask_strings("", &mut value, purpose).then_some(value)
}

/// Returns whether it changed any.
fn mask_strings(key: &str, node: &mut Value, purpose: Purpose) -> bool {
    // A receipt's output was masked before it was signed.
    let is_receipt = node.get("check").is_some() && node.get("signature").is_some();
    if purpose == Purpose::Record && (is_receipt || EXACT.contains(&key)) {
        return false;
    }
    let mut is_changed = false;
    match node {
        Value::String(string) => {
            let masked = mask_string(key, string, purpose);
            if masked != string.as_str() && masked != inert(string) {
                *string = masked.into_owned();
                is_changed = true;
            }
        }
        Value::Array(items) => {
            for item in items {
                is_changed |= mask_strings(key, item, purpose);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                is_changed |= mask_strings(key, field, purpose);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
    is_changed
}

fn mask_string<'a>(key: &str, string: &'a str, purpose: Purpose) -> Cow<'a, str> {
    let lower = key.to_lowercase();
    let was_said = SAID.split(' ').any(|ending| lower.ends_with(ending));
    // Such as an id, a state, a path or a digest.
    let is_a_name = !string.contains(char::is_whitespace) && key != "title";
    match purpose {
        Purpose::Output if was_said => text::words(string),
        Purpose::Output if is_a_name || CODE.contains(&key) => text::code(string),
        Purpose::Output => text::known(string),
        Purpose::Record if was_said => text::stored(string).into(),
        Purpose::Record if is_a_name => string.into(),
        Purpose::Record => text::code(string),
    }
}
