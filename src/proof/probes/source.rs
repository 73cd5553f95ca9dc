//! One version of a source file, as the grammar sees it.

use std::ops::Range;

use tree_sitter::Node;

use crate::base::text::{self, is_among};
use crate::proof::code::probing::{self, Probing};
use crate::proof::code::{Code, Role};

/// How much of a line is quoted, in letters.
const LONGEST_QUOTE: usize = 70;

#[derive(Clone, Copy)]
pub struct Source<'t> {
    pub code: &'static dyn Code,
    pub text: &'t str,
    /// The lines, from 1, of the tests that stand beside its code.
    pub test_lines: &'t [Range<usize>],
}

/// A node, with what is known of its place.
#[derive(Clone, Copy)]
pub struct Spot<'t> {
    pub node: Node<'t>,
    pub field: &'t str,
    pub role: Role,
    pub parent: Option<Node<'t>>,
    /// It is one of a sequence of statements.
    pub is_statement: bool,
    /// The start of the nearest line above it before which a comment may stand.
    pub anchor: usize,
}

impl<'t> Source<'t> {
    pub fn probing(&self) -> &'static Probing {
        self.code.probing()
    }

    pub fn of(&self, node: Node<'_>) -> &'t str {
        probing::source(node, self.text)
    }

    pub fn quote(&self, node: Node<'_>) -> String {
        let code = self.of(node);
        let opening = &code[..code.floor_char_boundary(LONGEST_QUOTE * 10)];
        format!("`{}`", text::shorten(text::one_line(opening).trim_end_matches(';'), LONGEST_QUOTE))
    }

    pub fn root(&self, node: Node<'t>) -> Spot<'t> {
        Spot { node, field: "", role: Role::Block, parent: None, is_statement: false, anchor: 0 }
    }

    pub fn children(&self, parent: &Spot<'t>) -> Vec<Spot<'t>> {
        let holds_statements =
            parent.role == Role::Block || is_among(self.probing().statement_lists, parent.node.kind());
        let mut children = Vec::new();
        let mut cursor = parent.node.walk();
        let mut is_on_child = cursor.goto_first_child();
        while is_on_child {
            let node = cursor.node();
            let field = cursor.field_name().unwrap_or_default();
            let role =
                if node.is_named() { self.code.role(node.kind(), field, parent.node.kind()) } else { Role::Token };
            let is_statement = holds_statements
                && !matches!(role, Role::Token | Role::Comment)
                && matches!(field, "" | "body")
                && node.kind() != "statement_list";
            let anchor = self.own_line(node).filter(|_| is_statement).unwrap_or(parent.anchor);
            children.push(Spot { node, field, role, parent: Some(parent.node), is_statement, anchor });
            is_on_child = cursor.goto_next_sibling();
        }
        children
    }

    /// The start of a node's line, if only indentation stands before it there.
    pub fn own_line(&self, node: Node<'_>) -> Option<usize> {
        let before = self.text.get(..node.start_byte())?.trim_end_matches([' ', '\t']);
        let is_first = before.ends_with('\n') || before.is_empty() || before == "\u{feff}";
        let is_continued = before.trim_end_matches(['\r', '\n']).ends_with('\\');
        (is_first && !is_continued).then_some(before.len())
    }

    pub fn indentation_at(&self, line_start: usize) -> &'t str {
        let rest = self.text.get(line_start..).unwrap_or_default();
        &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()]
    }

    /// These bytes, and the rest of their first and last lines.
    pub fn whole_lines(&self, span: &Range<usize>) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let start = memchr::memrchr(b'\n', &bytes[..span.start]).map_or(0, |end| end + 1);
        start..memchr::memchr(b'\n', &bytes[span.end..]).map_or(bytes.len(), |length| span.end + length)
    }

    /// The statements of a block, less its docstring.
    pub fn statements(&self, block: &Spot<'t>) -> Vec<Spot<'t>> {
        let mut children = self.children(block);
        if let Some(list) = children.iter().find(|child| child.node.kind() == "statement_list") {
            children = self.children(list);
        }
        children.retain(|child| child.is_statement && !self.is_remark(child));
        children
    }

    /// Whether it is a string that stands alone, and is no value.
    pub fn is_remark(&self, spot: &Spot<'_>) -> bool {
        spot.node.kind() == self.probing().expression_statement
            && spot.node.named_child(0).is_some_and(|only| only.kind() == "string")
    }
}
