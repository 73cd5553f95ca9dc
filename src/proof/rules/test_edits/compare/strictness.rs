//! Which statements of a test, a hook or a helper must stay as they were.

use std::collections::HashSet;

use super::mooting::Ahead;
use crate::proof::code::{Effect, Node, Role, names};

/// What must stay as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// Every statement, as in a test.
    All,
    /// The assertions, and the values that they or tests read.
    Values,
    Assertions,
}

impl Strictness {
    /// Whether it is a loss if an old statement no longer runs.
    pub fn matters(self, statement: &Node) -> bool {
        if self == Self::All { !is_inert(statement) } else { statement.asserts() }
    }

    /// Whether it is a loss that a statement of the `old` block is not in the `new` one. `ahead` is what followed it.
    pub fn must_stay(self, statement: &Node, old: &Node, new: &Node, ahead: &Ahead<'_>) -> bool {
        if statement.asserts() {
            return true;
        }
        match self {
            Self::All => !is_inert(statement) && !only_skips(statement) && !is_unused(statement, old, ahead),
            Self::Values => gives_values(statement, old, ahead) && !keeps_values(statement, new),
            Self::Assertions => false,
        }
    }
}

pub fn is_inert(statement: &Node) -> bool {
    matches!(statement.effect, Some(Effect::Inert | Effect::Print))
}

/// To take away a skip, or the condition for one, makes a test stronger.
fn only_skips(statement: &Node) -> bool {
    let blocks = statement.children.iter().filter(|child| child.role == Role::Block);
    let mut guarded = blocks.flat_map(|block| &block.children).peekable();
    let leaves = |inner: &Node| {
        inner.effect == Some(Effect::Skip)
            || (inner.role == Role::Jump && inner.walk().all(|part| part.role != Role::Call))
    };
    statement.effect == Some(Effect::Skip)
        || (statement.role == Role::Branch && guarded.peek().is_some() && guarded.all(leaves))
}

/// Whether it only names a value, calls nothing, and nothing reads that name.
fn is_unused(statement: &Node, block: &Node, ahead: &Ahead<'_>) -> bool {
    let mut bound = names::bound(statement).peekable();
    let is_plain = !statement.walk().any(|node| matches!(node.role, Role::Call | Role::Block));
    let is_read = |name: &str| {
        let mut around = ahead.blocks.iter().copied().flatten().chain(&block.children);
        !name.starts_with(char::is_lowercase)
            || around.any(|other| other.leaves().any(|leaf| !leaf.binds && leaf.text == name))
    };
    // A variable of the file is read by others.
    is_plain && block.children.len() > 1 && bound.peek().is_some() && !bound.any(is_read)
}

/// Whether it returns data that is written out, or keeps a value where an assertion or a test reads it.
fn gives_values(statement: &Node, block: &Node, ahead: &Ahead<'_>) -> bool {
    if statement.values().next().is_none() {
        return false;
    }
    let writers = statement.walk_into(|node| node.role == Role::Other);
    let mut targets = writers
        .filter(|node| matches!(node.role, Role::Assignment | Role::Declaration))
        .flat_map(names::targets)
        .peekable();
    if targets.peek().is_some() {
        let assertions = ahead.blocks.iter().copied().flatten().filter(|later| later.asserts());
        let mut read: HashSet<String> = assertions.flat_map(names::used).collect();
        read.extend(ahead.tests.into_iter().flatten().cloned());
        return targets.any(|target| read.iter().any(|path| names::is_within(path, &target)));
    }
    let is_returned = statement.role == Role::Jump || statement.kind.starts_with("yield");
    let is_all = ahead.blocks.len() == 1 && block.children.len() == 1;
    let is_data = !statement.walk().any(|node| matches!(node.role, Role::Call | Role::Name | Role::Function));
    (is_all && is_data) || (is_returned && statement.walk().any(|node| node.role == Role::List))
}

/// Whether a statement that computes something still has all of its values in one of the new block's.
fn keeps_values(statement: &Node, new: &Node) -> bool {
    let is_list = |node: &Node| node.role == Role::List && statement.role != Role::Jump;
    let parts = statement.walk_into(|node| !is_list(node));
    let values: Vec<u64> = parts
        .filter(|node| is_list(node) || matches!(node.role, Role::Text | Role::Literal))
        .map(|node| node.digest)
        .collect();
    let holds_all = |other: &Node| {
        let held: HashSet<u64> = other.walk().map(|node| node.digest).collect();
        values.iter().all(|value| held.contains(value))
    };
    let is_computed =
        statement.walk().any(|node| matches!(node.role, Role::Call | Role::Function) || node.kind.contains("new"));
    is_computed && new.children.iter().any(holds_all)
}
