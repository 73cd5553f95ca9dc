//! One part of a manifest that can change a check's verdict.

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Setting {
    /// Several may have one name, as the items of a list do.
    pub name: String,
    /// It is the same whatever the comments and the layout.
    pub value: Value,
    pub line: Option<usize>,
    pub counts: Counts,
    /// The tools that read it, with spaces between. If there are any, it counts only when a check runs one.
    pub tools: &'static str,
}

/// Which changes of a setting a person should see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counts {
    Always,
    /// It leaves something out, so it is safe to drop.
    WhenAdded,
    /// It brings something in, so it is safe to add.
    WhenLost,
    /// It is a dependency. Its value says where that comes from, and is null for the usual registry.
    WhenRedirected,
}

impl Setting {
    pub fn new(counts: Counts, name: impl Into<String>, value: impl Into<Value>, line: Option<usize>) -> Self {
        Self { name: name.into(), value: value.into(), line, counts, tools: "" }
    }

    pub fn only_with(self, tools: &'static str) -> Self {
        Self { tools, ..self }
    }
}
