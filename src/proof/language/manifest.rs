//! How a language describes the parts of its package manifest that set how tests run.

use serde_json::Value;

/// A kind of package manifest. Its keys are paths written with `/`.
pub struct Manifest {
    pub file_name: &'static str,
    pub format: Format,
    /// The keys that set how tests run. Dependencies are not among them.
    pub test_settings: &'static [&'static str],
    /// The keys that list a workspace's packages, and so may only grow. They are looked for in every manifest.
    pub member_lists: &'static [&'static str],
    /// Whether one that a candidate adds is judged too.
    pub is_judged_when_new: bool,
}

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Toml,
}

impl Format {
    /// Parses a manifest. A malformed one has no keys.
    pub fn parse(self, text: &str) -> Value {
        match self {
            Self::Json => serde_json::from_str(text).unwrap_or_default(),
            Self::Toml => toml::from_str(text).unwrap_or_default(),
        }
    }
}

/// The items of a list. Anything else has none.
pub fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub fn loses_an_item(before: Option<&Value>, after: Option<&Value>) -> bool {
    items(before).iter().any(|item| !items(after).contains(item))
}
