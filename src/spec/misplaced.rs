//! Finds a restriction that would be dropped, because its key is misspelt or stands in the wrong place.
//!
//! Other tools put keys of their own in a spec, so a key counts only if its value fits the restriction too.

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::suggest;
use crate::base::yaml::{Field, Node, Value};

const SCOPE_KEYS: [&str; 2] = ["writable", "protected"];
const BUDGET_KEYS: [&str; 4] = ["iterations", "minutes", "tokens", "usd"];
/// Words that people add to a key, as in `max_minutes` and `protected_paths`.
const FILLERS: [&str; 8] = ["max", "limit", "path", "paths", "files", "dirs", "scope", "budget"];

/// The restrictions in a top-level field whose key is unknown.
pub fn in_unknown(field: &Field) -> Vec<Finding> {
    let is_meant_for = |name| suggest::typo_of(&field.key, [name]).is_some();
    let is_high = field.node.text().is_some_and(|risk| risk.eq_ignore_ascii_case("high"));
    if is_meant_for("risk") && is_high {
        return vec![misspelt(field, "risk")];
    }
    if is_meant_for("depends_on") && !field.node.items().is_empty() {
        return vec![misspelt(field, "depends_on")];
    }
    if (is_meant_for("budget") || field.key.eq_ignore_ascii_case("limits")) && holds_limits(&field.node) {
        return vec![misspelt(field, "budget")];
    }
    let nested = under(&field.node);
    if is_meant_for("scope") && !nested.is_empty() {
        return vec![misspelt(field, "scope")];
    }
    match as_scope_key(field).or_else(|| as_budget_key(field)) {
        Some(finding) => vec![finding],
        None => nested,
    }
}

/// The restrictions that are indented under a key which has no use for them.
pub fn under(node: &Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    match &node.value {
        Value::Null | Value::Text(_) => {}
        Value::List(items) => findings.extend(items.iter().flat_map(under)),
        Value::Map(fields) => {
            for field in fields {
                if field.key.eq_ignore_ascii_case("budget") && holds_limits(&field.node) {
                    findings.push(dropped(field).hint("start the line with `budget:`, with no indentation"));
                } else if let Some(finding) = as_scope_key(field) {
                    findings.push(finding);
                } else {
                    findings.extend(under(&field.node));
                }
            }
        }
    }
    findings
}

/// Reports a `scope` that YAML does not read as the two lists, such as `protected:tests` with no space.
pub fn in_scope(field: &Field) -> Option<Finding> {
    let is_misread = match &field.node.value {
        Value::Text(text) => SCOPE_KEYS.iter().any(|key| {
            let rest = text.strip_prefix(key).unwrap_or_default();
            rest.trim_start().starts_with([':', '=', '-', '['])
        }),
        // Its first path would be taken for `writable`, and its second for `protected`.
        Value::List(items) => items.len() == SCOPE_KEYS.len(),
        Value::Map(lists) => return lists.iter().find_map(as_one_path_with_commas),
        Value::Null => false,
    };
    if !is_misread {
        return None;
    }
    let finding = Finding::error(Code::MisplacedKey, field.line, "this `scope` does not say which paths are which");
    Some(finding.hint("write it as `scope: {writable: [PATH], protected: [PATH]}`"))
}

/// YAML reads `protected: a, b` as one path, which matches neither.
fn as_one_path_with_commas(field: &Field) -> Option<Finding> {
    let text = field.node.text().filter(|text| text.contains(',') && !text.contains('{'))?;
    let finding =
        Finding::error(Code::MisplacedKey, field.line, format!("`{}` is read as one path with a comma", field.key));
    Some(finding.hint(format!("write it as `{}: [{text}]`, with quotes around a path that has a comma", field.key)))
}

fn as_scope_key(field: &Field) -> Option<Finding> {
    let meant = match bare_name(&field.key).as_str() {
        "readonly" => "protected",
        name => suggest::typo_of(name, SCOPE_KEYS).filter(|key| name.get(..1) == key.get(..1))?,
    };
    // `project` and `projects` are as near to `protected` as a typo is.
    if field.key.to_lowercase().starts_with("proj") {
        return None;
    }
    let is_path =
        |item: &Node| item.text().is_some_and(|text| !["true", "false", "yes", "no"].contains(&&*text.to_lowercase()));
    if !field.node.items().iter().any(is_path) {
        return None;
    }
    Some(dropped(field).hint(format!("write it as `{meant}:`, indented under a top-level `scope:`")))
}

fn as_budget_key(field: &Field) -> Option<Finding> {
    let meant = match bare_name(&field.key).as_str() {
        "dollars" => "usd",
        name => suggest::typo_of(name, BUDGET_KEYS)?,
    };
    // `iteration: 3` is a sprint's number.
    if field.key.eq_ignore_ascii_case("iteration") {
        return None;
    }
    let amount = field.node.text()?.trim_start_matches('$');
    if !amount.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    Some(dropped(field).hint(format!("write it as `{meant}:`, indented under a top-level `budget:`")))
}

fn holds_limits(node: &Node) -> bool {
    matches!(&node.value, Value::Map(fields) if fields.iter().any(|field| as_budget_key(field).is_some()))
}

/// A key in lower case, without its fillers and the signs between its words.
fn bare_name(key: &str) -> String {
    let key = key.to_lowercase();
    let joined: String = key.split(|sign: char| !sign.is_alphanumeric()).collect();
    let mut name = joined.as_str();
    for filler in FILLERS {
        name = name.strip_prefix(filler).or_else(|| name.strip_suffix(filler)).unwrap_or(name);
    }
    name.to_owned()
}

fn misspelt(field: &Field, meant: &str) -> Finding {
    dropped(field).hint(format!("did you mean `{meant}`?"))
}

fn dropped(field: &Field) -> Finding {
    let message = format!("the key `{}` is not read here, so it would restrict nothing", field.key);
    Finding::error(Code::MisplacedKey, field.line, message)
}
