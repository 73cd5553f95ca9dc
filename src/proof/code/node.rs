//! A piece of syntax, free of layout, comments and punctuation.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::role::{Effect, Role};

#[derive(Debug, Clone)]
pub struct Node {
    /// The grammar's name for it.
    pub kind: &'static str,
    /// The grammar's name for its place in its parent, or nothing.
    pub field: &'static str,
    pub role: Role,
    pub effect: Option<Effect>,
    /// Whether it is a name that is given a value here.
    pub binds: bool,
    /// A leaf's text. A string's has no quotes.
    pub text: String,
    pub children: Vec<Node>,
    /// Its bytes in the source.
    pub span: Range<usize>,
    /// From 1.
    pub line: usize,
    /// Equal for nodes that say the same. `seal` sets it.
    pub digest: u64,
}

impl Node {
    /// A leaf that stands where this node does.
    pub fn leaf(&self, role: Role, text: impl Into<String>) -> Self {
        let mut leaf = self.holding(role, Vec::new());
        leaf.text = text.into();
        leaf.sealed()
    }

    /// A node with these children, which stands where this one does.
    pub fn holding(&self, role: Role, children: Vec<Self>) -> Self {
        let node = Self {
            kind: "",
            field: self.field,
            role,
            effect: None,
            binds: false,
            text: String::new(),
            children,
            span: self.span.clone(),
            line: self.line,
            digest: 0,
        };
        node.sealed()
    }

    /// One node for a run of neighbours. `None` if there are none.
    pub fn joining(role: Role, children: Vec<Self>) -> Option<Self> {
        let mut node = children.first()?.holding(role, Vec::new());
        node.span.end = children.last()?.span.end.max(node.span.end);
        node.field = "";
        node.children = children;
        Some(node.sealed())
    }

    /// Takes its digest anew, from its own text and its children's digests.
    pub fn seal(&mut self) {
        let mut hasher = DefaultHasher::new();
        self.role.hash(&mut hasher);
        // These have several spellings that mean the same.
        let is_spelled_freely = matches!(
            self.role,
            Role::Block | Role::Function | Role::Parameters | Role::Arguments | Role::Text | Role::Name | Role::Member
        );
        if !is_spelled_freely {
            self.kind.hash(&mut hasher);
        }
        self.text.hash(&mut hasher);
        for child in &self.children {
            child.digest.hash(&mut hasher);
        }
        self.digest = hasher.finish();
    }

    pub fn sealed(mut self) -> Self {
        self.seal();
        self
    }

    /// Changes each node below it and then itself, and keeps their digests right.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        for child in &mut self.children {
            child.rewrite(change);
        }
        change(self);
        self.seal();
    }

    /// Itself and all below it, in the order of the source.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        self.walk_into(|_| true)
    }

    /// The same, but nothing below a node that `enter` refuses.
    pub fn walk_into(&self, enter: impl Fn(&Self) -> bool) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            if enter(node) {
                pending.extend(node.children.iter().rev());
            }
            Some(node)
        })
    }

    /// What runs when it does: all but the insides of closures.
    pub fn walk_outside_functions(&self) -> impl Iterator<Item = &Self> {
        self.walk_into(|node| node.role != Role::Function)
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        self.walk().filter(|node| node.children.is_empty())
    }

    pub fn child(&self, field: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.field == field)
    }

    pub fn child_of_kind(&self, kind: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.kind == kind)
    }

    pub fn child_in_role(&self, role: Role) -> Option<&Self> {
        self.children.iter().find(|child| child.role == role)
    }

    /// The text of the leaf in this field, or nothing.
    pub fn text_of(&self, field: &str) -> &str {
        self.child(field).map_or("", |child| &child.text)
    }

    pub fn is_token(&self, text: &str) -> bool {
        self.role == Role::Token && self.text == text
    }

    /// Whether any leaf below it has this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.leaves().any(|leaf| leaf.text == text)
    }

    /// The text of its leaves, run together.
    pub fn spelling(&self) -> String {
        self.leaves().map(|leaf| leaf.text.as_str()).collect()
    }

    pub fn arguments(&self) -> &[Self] {
        self.child_in_role(Role::Arguments).map_or(&[], |arguments| &arguments.children)
    }

    /// Changes a call's arguments.
    pub fn edit_arguments(&mut self, edit: impl FnOnce(&mut Vec<Self>)) {
        if let Some(arguments) = self.children.iter_mut().find(|child| child.role == Role::Arguments) {
            edit(&mut arguments.children);
            arguments.seal();
        }
    }

    /// Its names, joined by dots: `expect.toBe` for `expect(a).toBe(b)`.
    pub fn path(&self) -> String {
        let is_chain = |node: &Self| matches!(node.role, Role::Call | Role::Access);
        let mut head = self;
        while let (Role::Index, Some(base)) = (head.role, head.children.first()) {
            head = base;
        }
        let names = head.walk_into(is_chain).filter(|node| matches!(node.role, Role::Name | Role::Member));
        names.map(|name| name.text.as_str()).collect::<Vec<_>>().join(".")
    }

    pub fn has_effect(&self, effect: Effect) -> bool {
        self.walk().any(|node| node.effect == Some(effect))
    }

    pub fn is_assertion(&self) -> bool {
        matches!(self.effect, Some(Effect::Assert | Effect::Fail | Effect::Check))
    }

    /// Whether anything in it can fail a test on purpose.
    pub fn asserts(&self) -> bool {
        self.walk().any(|node| node.is_assertion() || node.throws_on_a_condition())
    }

    fn throws_on_a_condition(&self) -> bool {
        let throws = |block: &Self| block.children.iter().any(|statement| statement.effect == Some(Effect::Throw));
        self.role == Role::Branch
            && self.child("condition").is_some()
            && self.children.iter().any(|child| child.role == Role::Block && throws(child))
    }

    /// Its strings and numbers.
    pub fn values(&self) -> impl Iterator<Item = &Self> {
        self.leaves().filter(|leaf| matches!(leaf.role, Role::Text | Role::Literal))
    }
}
