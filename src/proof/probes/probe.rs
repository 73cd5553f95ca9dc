//! One fault, and the text that it makes of its file.

use std::ops::Range;

use crate::base::paths::RepoPath;

/// In the order in which a function gets them. Each line gets the first that fits it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeKind {
    /// A function does nothing.
    Emptied,
    /// A constant, or a parameter's default, has its old value again.
    Restored,
    Condition,
    Dropped,
    Operator,
    Returned,
    Literal,
    /// Lines are as they were, in a file that has no grammar. Its result is only shown.
    Hunk,
}

/// A function, or what stands outside all the functions of a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub path: RepoPath,
    /// From 1.
    pub line: usize,
    /// `None` outside any function.
    pub function: Option<String>,
    /// All that it does is to say that it is not implemented.
    pub is_stub: bool,
}

#[derive(Debug, Clone)]
pub struct Probe {
    pub unit: Unit,
    pub kind: ProbeKind,
    /// From 1.
    pub line: usize,
    /// What it does, in words.
    pub change: String,
    pub(super) edits: Vec<Edit>,
    /// Edits that disturb the text as those do, and leave what it does alone.
    pub(super) inert_edits: Vec<Edit>,
}

#[derive(Debug, Clone)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn insert(offset: usize, text: String) -> Self {
        Self { range: offset..offset, text }
    }
}

/// The text with these edits. Those at one place keep their order.
pub fn edited<'e>(text: &str, edits: impl IntoIterator<Item = &'e Edit>) -> String {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.range.start);
    let mut written = String::new();
    let mut copied_to = 0;
    for edit in edits {
        written.push_str(text.get(copied_to..edit.range.start).unwrap_or_default());
        written.push_str(&edit.text);
        copied_to = copied_to.max(edit.range.end);
    }
    written + text.get(copied_to..).unwrap_or_default()
}
