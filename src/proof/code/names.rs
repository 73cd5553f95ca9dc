//! Which names a piece of code uses, and which it gives a value. A path is a name with its members: `calc.add`.

use std::collections::BTreeSet;

use super::node::Node;
use super::role::Role;

/// The fields in which grammars put what an assignment, a declaration or a loop gives a value.
pub const TARGET_FIELDS: [&str; 5] = ["left", "name", "pattern", "variable", "alias"];

/// The paths that it reads.
pub fn used(node: &Node) -> BTreeSet<String> {
    let mut reader = PathReader::default();
    reader.read(node);
    reader.end_path();
    reader.paths
}

/// The names that it gives a value, at any depth.
pub fn bound(node: &Node) -> impl Iterator<Item = &str> {
    node.leaves().filter(|leaf| leaf.binds).map(|leaf| leaf.text.as_str())
}

/// The paths that this assignment, declaration, loop or named function gives a value.
pub fn targets(node: &Node) -> Vec<String> {
    let is_path = |part: &Node| matches!(part.role, Role::Name | Role::Access | Role::Index | Role::Call);
    let fields = node.children.iter().filter(|child| TARGET_FIELDS.contains(&child.field));
    let parts = fields.flat_map(|field| field.walk_into(|part| !is_path(part))).filter(|part| is_path(part));
    parts.map(Node::path).filter(|path| !path.is_empty() && path != "_").collect()
}

/// Whether one path is the other, or a part of it.
pub fn overlap(one: &str, other: &str) -> bool {
    is_within(one, other) || is_within(other, one)
}

/// Whether `path` is `whole`, or a member of it.
pub fn is_within(path: &str, whole: &str) -> bool {
    path.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn first(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

pub fn last(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// Whether a name begins with this word, as `assertEqual`, `assert_equal` and `Assert` do with `assert`.
pub fn begins_with(name: &str, word: &str) -> bool {
    let name = name.trim_start_matches('_');
    let Some((head, rest)) = name.split_at_checked(word.len()) else {
        return false;
    };
    head.eq_ignore_ascii_case(word) && !rest.starts_with(char::is_lowercase)
}

/// Whether any part of a path is named as assertions are in most languages.
pub fn sounds_like_assertion(path: &str) -> bool {
    path.split('.').any(|name| begins_with(name, "assert") || begins_with(name, "refute"))
}

#[derive(Default)]
struct PathReader {
    paths: BTreeSet<String>,
    current: String,
    follows_dot: bool,
}

impl PathReader {
    fn read(&mut self, node: &Node) {
        if node.role == Role::Member && self.follows_dot && !self.current.is_empty() {
            self.current.push('.');
            self.current.push_str(&node.text);
            self.follows_dot = false;
            return;
        }
        self.follows_dot = [".", "::", "?.", "&."].iter().any(|dot| node.is_token(dot));
        if self.follows_dot {
            return;
        }
        self.end_path();
        if node.role == Role::Name && !node.binds {
            self.current.push_str(&node.text);
        }
        for child in &node.children {
            self.read(child);
        }
        if !matches!(node.role, Role::Name | Role::Access) {
            self.end_path();
        }
    }

    fn end_path(&mut self) {
        if !self.current.is_empty() {
            self.paths.insert(std::mem::take(&mut self.current));
        }
    }
}
