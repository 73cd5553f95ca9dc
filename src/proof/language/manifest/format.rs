//! Reads a settings file into a value that its comments and its layout do not change.

use jsonc_parser::JsonValue;
use serde_json::{Map, Value};
use tree_sitter::{Language, Node, ParseState, Tree};

use super::xml;
use crate::base::{shell, syntax, yaml};
use crate::proof::file_names::extension;

/// No settings file is longer, and a longer one is not parsed as code.
const LONGEST_CODE: usize = 1 << 20;
/// What a formatter may add or swap.
const PUNCTUATION: [&str; 6] = [",", ";", "\"", "'", "string_start", "string_end"];

#[derive(Clone)]
pub enum Format {
    /// With comments and trailing commas, which many tools allow.
    Json,
    Toml,
    Yaml,
    Ini,
    Xml,
    Shell,
    Code(Language),
    /// Lines, of which those that begin with `#` are comments.
    Lines,
}

impl Format {
    pub fn of(path: &str, text: &str) -> Self {
        let first_line = text.lines().next().unwrap_or_default();
        match extension(path).to_lowercase().as_str() {
            "json" | "jsonc" | "json5" => Self::Json,
            "toml" => Self::Toml,
            "yml" | "yaml" => Self::Yaml,
            "ini" | "cfg" => Self::Ini,
            "sh" | "bash" => Self::Shell,
            "py" => Self::Code(tree_sitter_python::LANGUAGE.into()),
            "rb" | "rake" => Self::Code(tree_sitter_ruby::LANGUAGE.into()),
            "js" | "cjs" | "mjs" => Self::Code(tree_sitter_javascript::LANGUAGE.into()),
            "ts" | "cts" | "mts" => Self::Code(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
            _ if first_line.starts_with("#!") && first_line.contains("sh") => Self::Shell,
            _ if first_line.starts_with('{') => Self::Json,
            _ if first_line.starts_with('<') => Self::Xml,
            _ => Self::Lines,
        }
    }

    /// `None` if the text is malformed.
    pub fn parse(&self, text: &str) -> Option<Value> {
        let text = &text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        match self {
            Self::Json => Some(from_json(jsonc_parser::parse_to_value(text, &Default::default()).ok()??)),
            Self::Toml => toml::from_str(text).ok(),
            Self::Yaml => Some(from_yaml(&yaml::parse(text, 1).ok()?)),
            Self::Ini => from_ini(text),
            Self::Xml => Some(xml::outline(xml::parse(text)?.root_element()).into()),
            Self::Shell => Some(shell::outline(text)?.into()),
            Self::Code(grammar) => Some(code_outline(parse_code(grammar, text)?.root_node(), text).into()),
            Self::Lines => {
                let counts =
                    |line: &&str| !line.is_empty() && (!line.trim().starts_with('#') || line.starts_with("#!"));
                Some(text.lines().map(str::trim_end).filter(counts).collect())
            }
        }
    }
}

/// The tree of a settings file that is a program. `None` if it has an error.
pub fn parse_code(grammar: &Language, text: &str) -> Option<Tree> {
    if text.len() > LONGEST_CODE {
        return None;
    }
    // Recovery from an error is what can take long, and its result is not wanted.
    syntax::parse(grammar, text.as_bytes(), ParseState::has_error).filter(|tree| !tree.root_node().has_error())
}

/// The tokens of some code, with the bounds of each construct, which indentation alone may set.
pub fn code_outline(root: Node<'_>, text: &str) -> Vec<String> {
    let mut outline = Vec::new();
    let mut pending = vec![Some(root)];
    while let Some(step) = pending.pop() {
        match step {
            None => outline.push("end".to_owned()),
            Some(node) if node.kind() == "comment" || PUNCTUATION.contains(&node.kind()) => {}
            Some(node) if node.child_count() == 0 || node.kind() == "string_content" => {
                outline.push(text.get(node.byte_range()).unwrap_or_default().to_owned());
            }
            Some(node) => {
                outline.push(node.kind().to_owned());
                pending.push(None);
                let children: Vec<_> = node.children(&mut node.walk()).map(Some).collect();
                pending.extend(children.into_iter().rev());
            }
        }
    }
    outline
}

fn from_json(value: JsonValue<'_>) -> Value {
    match value {
        JsonValue::Null => Value::Null,
        JsonValue::Boolean(value) => value.into(),
        JsonValue::Number(number) => serde_json::from_str(number).unwrap_or_else(|_| number.into()),
        JsonValue::String(text) => text.into(),
        JsonValue::Array(items) => items.into_iter().map(from_json).collect(),
        JsonValue::Object(fields) => {
            // The parser keeps no order, and findings should have one.
            let mut map: Map<_, _> = fields.into_iter().map(|(key, value)| (key.into(), from_json(value))).collect();
            map.sort_keys();
            map.into()
        }
    }
}

fn from_yaml(node: &yaml::Node) -> Value {
    match &node.value {
        yaml::Value::Null => Value::Null,
        yaml::Value::Text(text) => text.as_str().into(),
        yaml::Value::List(items) => items.iter().map(from_yaml).collect(),
        yaml::Value::Map(fields) => fields.iter().map(|field| (field.key.as_str(), from_yaml(&field.node))).collect(),
    }
}

/// Reads sections of keys, as Python's `configparser` does. Each value is the list of its lines.
fn from_ini(text: &str) -> Option<Value> {
    let mut sections = Map::new();
    let mut section = None;
    // The key that a line goes on with, if it is indented further than that key was.
    let mut open_key: Option<(&str, usize)> = None;
    for line in text.lines() {
        let mut content = line.trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        if open_key.is_none_or(|(_, key_indent)| indent <= key_indent) {
            if let Some(header) = content.strip_prefix('[') {
                let name = header.split_once(']')?.0;
                sections.entry(name).or_insert_with(|| Map::new().into());
                section = Some(name);
                open_key = None;
                continue;
            }
            let (key, value) = content.split_once(['=', ':'])?;
            open_key = Some((key.trim(), indent));
            content = value;
        }
        let keys = sections.get_mut(section?)?.as_object_mut()?;
        let lines = keys.entry(open_key?.0).or_insert_with(|| Value::Array(Vec::new())).as_array_mut()?;
        let words: Vec<&str> = content.split_whitespace().collect();
        if !words.is_empty() {
            lines.push(words.join(" ").into());
        }
    }
    Some(sections.into())
}
