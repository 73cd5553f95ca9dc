//! How a language's code is broken on purpose.

use tree_sitter::Node;

/// Each list is of the grammar's kinds, or of words, with spaces between. In a template, `{}` is the original.
pub struct Probing {
    /// What opens a comment that ends with its line.
    pub comment: &'static str,
    pub functions: &'static str,
    /// Functions with no name of their own. Each belongs to the function around it, if there is one.
    pub closures: &'static str,
    /// What holds statements, beside blocks.
    pub statement_lists: &'static str,
    /// What stands around a call or an assignment that is a statement. Empty where nothing does.
    pub expression_statement: &'static str,
    /// Imports, types and other things that no test is about.
    pub passed_over: &'static str,
    /// A statement that always runs, and leaves the compiler no wiser about what follows.
    pub always: &'static str,
    /// A statement that never runs, and still counts as a use of its names.
    pub never: &'static str,
    /// A condition that never holds.
    pub false_condition: &'static str,
    /// A statement that fails whatever reaches it.
    pub failure: &'static str,
    /// How a function returns with nothing done. It is given the function, and the file's text.
    pub way_out: fn(Node<'_>, &str) -> WayOut,
    /// The programs that judge its text, and run none of it.
    pub linters: &'static str,
}

pub enum WayOut {
    /// This statement, at the head of its body.
    Return(String),
    /// This template, in place of the one expression that is its body.
    Instead(&'static str),
    /// No value of its type can be made up, so it can only fail.
    Fail,
    /// It cannot be cut short, as a constructor cannot, or has no work of its own to do.
    None,
}

impl WayOut {
    pub fn returning(value: &str) -> Self {
        Self::Return(format!("return {value}").trim_end().to_owned())
    }
}

pub fn source<'t>(node: Node<'_>, text: &'t str) -> &'t str {
    text.get(node.byte_range()).unwrap_or_default()
}

/// The text of a node's child in this field, or nothing.
pub fn field<'t>(node: Node<'_>, name: &str, text: &'t str) -> &'t str {
    node.child_by_field_name(name).map_or("", |child| source(child, text))
}

pub fn has_body_of_kind(function: Node<'_>, kind: &str) -> bool {
    function.child_by_field_name("body").is_some_and(|body| body.kind() == kind)
}
