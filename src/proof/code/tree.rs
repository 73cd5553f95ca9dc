//! A parsed file.

use std::ops::Range;

use super::node::Node;

#[derive(Clone)]
pub struct Tree {
    /// The source, with `\n` for each line end.
    pub text: String,
    pub root: Node,
    pub comments: Vec<Comment>,
    /// The bytes that the grammar could not read.
    pub errors: Vec<Range<usize>>,
}

#[derive(Clone)]
pub struct Comment {
    pub text: String,
    /// From 1.
    pub line: usize,
}

impl Tree {
    pub fn source(&self, span: &Range<usize>) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }
}
