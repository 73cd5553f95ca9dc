//! One thing that a test file holds: a test, a group, a helper, an import.

use std::ops::Range;

use super::node::Node;
use super::role::Role;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Test,
    /// A class, a module, a `describe`, or a loop or condition around tests. The file itself is the first.
    Group,
    /// A function or a type that runs only where it is named.
    Helper,
    /// A helper that gives tests their data.
    Fixture,
    /// Runs around the tests of its group, unasked.
    Hook,
    Variable,
    /// One imported name, which it binds. Its own name is where that comes from. One that binds none is a wildcard.
    Import,
    /// Brings another file into the build, as `mod tests;` does.
    Module,
    /// Holds only marks, which belong to the group around it.
    Marks,
    /// Runs when its group is loaded.
    Statement,
    /// The statements and variables of a group that asserts outside any test.
    Script,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub kind: Kind,
    pub name: String,
    /// The names by which the code around it reaches it.
    pub binds: Vec<String>,
    pub marks: Vec<Mark>,
    pub parameters: Option<Node>,
    /// A block.
    pub body: Node,
    /// The function that declares it, such as `it`, if a function does.
    pub declared_by: Option<String>,
    /// Whether it says of itself that only a test build has it.
    pub is_for_tests: bool,
    /// The place of its group in the outline.
    pub parent: usize,
    pub span: Range<usize>,
    pub line: usize,
}

/// A decorator, an attribute or an option on a test or a group.
#[derive(Debug, Clone)]
pub struct Mark {
    pub kind: MarkKind,
    pub node: Node,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    /// Lists cases. It may gain some.
    Rows,
    /// Gives one case.
    Case,
    /// Skips the test, always or on a condition.
    Skip,
    /// Skips every other test.
    Only,
    /// Keeps a runner from finding the test.
    Hidden,
    /// Changes what the test means, as `should_panic` does.
    Meaning,
}

impl MarkKind {
    pub fn on(self, node: &Node) -> Mark {
        Mark { kind: self, node: node.clone() }
    }
}

impl Mark {
    /// Says why a runner would pass over what stands at `node`.
    pub fn hidden(node: &Node, why: &str) -> Self {
        Self { kind: MarkKind::Hidden, node: node.leaf(Role::Token, why) }
    }
}

impl Item {
    /// An item whose body is the whole of `node`.
    pub fn new(kind: Kind, name: impl Into<String>, node: &Node) -> Self {
        Self::with_body(kind, name, node, Some(node))
    }

    pub fn with_body(kind: Kind, name: impl Into<String>, node: &Node, body: Option<&Node>) -> Self {
        let body = match body {
            Some(block) if block.role == Role::Block => block.clone(),
            Some(statement) => statement.holding(Role::Block, vec![statement.clone()]),
            None => node.holding(Role::Block, Vec::new()),
        };
        Self {
            kind,
            name: name.into(),
            binds: Vec::new(),
            marks: Vec::new(),
            parameters: None,
            body,
            declared_by: None,
            is_for_tests: false,
            parent: 0,
            span: node.span.clone(),
            line: node.line,
        }
    }

    /// An item with the parameters and the body of a function or a class.
    pub fn function(kind: Kind, name: impl Into<String>, node: &Node, function: &Node) -> Self {
        let body = function.child("body").or_else(|| function.child_in_role(Role::Block));
        let mut item = Self::with_body(kind, name, node, body);
        item.parameters = function.child_in_role(Role::Parameters).cloned();
        item
    }

    /// `name` is `None` for a wildcard.
    pub fn import(name: Option<&str>, source: impl Into<String>, node: &Node) -> Self {
        let mut item = Self::with_body(Kind::Import, source, node, None);
        item.binds.extend(name.map(str::to_owned));
        item
    }

    /// A variable for the names that `node` gives a value, or a plain statement if there are none.
    pub fn statement(node: &Node) -> Self {
        let stops = |inner: &Node| matches!(inner.role, Role::Function | Role::Block | Role::Loop | Role::Call);
        let names = node.walk_into(|inner| !stops(inner)).filter(|leaf| leaf.binds && leaf.role == Role::Name);
        let names: Vec<String> = names.map(|leaf| leaf.text.clone()).collect();
        let Some(first) = names.first() else {
            return Self::new(Kind::Statement, "", node);
        };
        let mut item = Self::new(Kind::Variable, first, node);
        item.binds = names;
        item
    }

    /// A group for each block of a loop, a condition or a call around tests. The rest of `node` is each one's mark.
    pub fn groups_in(node: &Node, is_loop: bool) -> Vec<Self> {
        let mark = match node.role {
            _ if is_loop => MarkKind::Rows,
            Role::Call => MarkKind::Meaning,
            _ => MarkKind::Skip,
        };
        if node.role == Role::Block {
            return vec![Self::new(Kind::Group, "", node)];
        }
        let mut header = node.clone();
        header.rewrite(&mut |part| {
            if part.role == Role::Block {
                part.children.clear();
            }
        });
        let blocks = node.walk_into(|part| part.role != Role::Block).filter(|part| part.role == Role::Block);
        let mut groups = Vec::new();
        // It is shown up to its first block.
        let mut starts = node.walk().filter(|part| part.role == Role::Block).map(|block| block.span.start);
        header.span.end = starts.next().filter(|&start| start > node.span.start).unwrap_or(node.span.end);
        for (branch, block) in blocks.enumerate() {
            // What runs in `else` is not marked as what runs in `if` is.
            header.text = branch.to_string();
            header.seal();
            groups.push(Self::with_body(Kind::Group, "", node, Some(block)).marked([mark.on(&header)]));
        }
        groups
    }

    /// Makes its own name the one by which it is reached.
    pub fn bound(mut self) -> Self {
        self.binds = vec![self.name.clone()];
        self
    }

    pub fn marked(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.marks.extend(marks);
        self
    }

    /// A test's name. A macro that declares tests has those of the functions in it.
    pub fn own_names(&self) -> Vec<String> {
        if !self.name.ends_with('!') {
            return vec![self.name.clone()];
        }
        let leaves: Vec<&Node> = self.body.leaves().collect();
        leaves.windows(2).filter(|pair| pair[0].is_token("fn")).map(|pair| pair[1].text.clone()).collect()
    }

    /// Its marks, its parameters and its body.
    pub fn parts(&self) -> impl Iterator<Item = &Node> {
        self.marks.iter().map(|mark| &mark.node).chain(&self.parameters).chain([&self.body])
    }

    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Node)) {
        let marks = self.marks.iter_mut().map(|mark| &mut mark.node);
        for part in marks.chain(&mut self.parameters).chain([&mut self.body]) {
            part.rewrite(change);
        }
    }

    pub fn has_same_code(&self, other: &Self) -> bool {
        self.parts().map(|part| part.digest).eq(other.parts().map(|part| part.digest))
    }
}
