//! Turns a file's text into a `Tree`, within limits on size, depth and work.

use std::ops::Range;

use tree_sitter::{ParseState, TreeCursor};

use super::interface::Code;
use super::literals::{read_string, spelled_plainly};
use super::node::Node;
use super::role::{Effect, Role};
use super::tree::{Comment, Tree};
use crate::base::syntax;
use crate::host::git::MAX_TEXT_BYTES;

/// How deep a finished tree may be. All that recurses over one relies on this.
const MAX_HEIGHT: usize = 600;
/// How deep the grammar's own tree may be, in which `a + b + c` nests.
const MAX_DEPTH: usize = 4000;
/// The parser reports after each hundred steps. Valid code takes a few steps for each byte at most.
const BYTES_FOR_EACH_REPORT: usize = 5;
const REPORTS_FOR_ANY_FILE: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    Size,
    Depth,
    Effort,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Size => "it is too large",
            Self::Depth => "it nests too deeply",
            Self::Effort => "it takes too long to parse",
        })
    }
}

pub fn parse(code: &dyn Code, text: &str) -> Result<Tree, Unreadable> {
    if text.len() + '\u{feff}'.len_utf8() >= MAX_TEXT_BYTES {
        return Err(Unreadable::Size);
    }
    let mut text = code.prepare(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"));
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let parsed = parse_raw(code, &text)?;

    let mut builder = Builder { code, text: &text, comments: Vec::new(), errors: Vec::new() };
    let root = builder.build(parsed.walk())?;
    let Builder { comments, errors, .. } = builder;
    Ok(Tree { text, root, comments, errors })
}

/// The grammar's own tree, whose ranges are those of the text as it is.
pub fn parse_raw(code: &dyn Code, text: &str) -> Result<tree_sitter::Tree, Unreadable> {
    let mut reports_left = REPORTS_FOR_ANY_FILE + text.len() / BYTES_FOR_EACH_REPORT;
    let gives_up = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        reports_left == 0
    };
    let disguised = code.disguise(text);
    syntax::parse(code.grammar(), disguised.as_deref().unwrap_or(text).as_bytes(), gives_up).ok_or(Unreadable::Effort)
}

struct Builder<'a> {
    code: &'a dyn Code,
    text: &'a str,
    comments: Vec<Comment>,
    errors: Vec<Range<usize>>,
}

/// A node whose children are still being read.
struct Open {
    node: Node,
    /// Where its last child ended.
    read_to: usize,
    height: usize,
}

impl Builder<'_> {
    fn build(&mut self, mut cursor: TreeCursor<'_>) -> Result<Node, Unreadable> {
        let mut around: Vec<Open> = Vec::new();
        let mut current = self.open(&cursor, "");
        current.node.role = Role::Block;
        loop {
            if !matches!(current.node.role, Role::Comment | Role::Ignored) && cursor.goto_first_child() {
                if around.len() == MAX_DEPTH {
                    return Err(Unreadable::Depth);
                }
                let child = self.open(&cursor, current.node.kind);
                around.push(std::mem::replace(&mut current, child));
                continue;
            }
            loop {
                let Some(mut parent) = around.pop() else {
                    return Ok(self.close(current));
                };
                self.add(current, &mut parent)?;
                if cursor.goto_next_sibling() {
                    current = self.open(&cursor, parent.node.kind);
                    around.push(parent);
                    break;
                }
                cursor.goto_parent();
                current = parent;
            }
        }
    }

    fn open(&mut self, cursor: &TreeCursor<'_>, parent: &str) -> Open {
        let raw = cursor.node();
        let grammar = self.code.grammar();
        let kind = grammar.node_kind_for_id(raw.kind_id()).unwrap_or("ERROR");
        let field = cursor.field_id().and_then(|id| grammar.field_name_for_id(id.get())).unwrap_or_default();
        if raw.is_error() {
            self.errors.push(raw.byte_range());
        } else if raw.is_missing() {
            self.errors.push(line_around(self.text, raw.start_byte()));
        }
        let node = Node {
            kind,
            field,
            role: if raw.is_named() { self.code.role(kind, field, parent) } else { Role::Token },
            effect: None,
            binds: false,
            text: String::new(),
            children: Vec::new(),
            span: raw.byte_range(),
            line: raw.start_position().row + 1,
            digest: 0,
        };
        Open { node, read_to: raw.start_byte(), height: 1 }
    }

    fn source(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    /// Keeps the text up to `end` that no child stands for. Outside a string, white space is only layout.
    fn keep_gap(&self, open: &mut Open, end: usize) {
        let gap = self.source(open.read_to..end);
        let is_string = open.node.role == Role::Text;
        let kept = if is_string { gap } else { gap.trim_matches(|c: char| c.is_whitespace() || c == '\\' || c == ';') };
        if !kept.is_empty() {
            let mut leaf = open.node.leaf(if is_string { Role::Text } else { Role::Token }, kept);
            leaf.span = open.read_to..end;
            leaf.field = "";
            open.node.children.push(leaf);
        }
    }

    fn add(&mut self, child: Open, parent: &mut Open) -> Result<(), Unreadable> {
        self.keep_gap(parent, child.node.span.start);
        parent.read_to = child.node.span.end;
        if child.node.role == Role::Comment {
            let text = self.source(child.node.span.clone()).to_owned();
            self.comments.push(Comment { text, line: child.node.line });
        }
        let mut height = child.height;
        let mut node = self.close(child);
        let siblings = &mut parent.node.children;
        // `a + b + c` is kept flat, since real code has very long ones.
        let continues = node.role == Role::Operation && node.kind == parent.node.kind && node.field == "left";
        if continues || node.role == Role::Splice {
            siblings.append(&mut node.children);
            height -= 1;
        } else if node.role != Role::Ignored && !is_punctuation(&node, parent.node.kind, parent.node.role) {
            let follows_dot =
                siblings.last().is_some_and(|last| [".", "::", "?.", "&."].iter().any(|dot| last.is_token(dot)));
            if follows_dot && node.role == Role::Name {
                node.role = Role::Member;
                node.seal();
            }
            siblings.push(node);
        }
        parent.height = parent.height.max(height + 1);
        if parent.height > MAX_HEIGHT { Err(Unreadable::Depth) } else { Ok(()) }
    }

    fn close(&self, mut open: Open) -> Node {
        let span = open.node.span.clone();
        let is_leaf = open.read_to == span.start && open.node.children.is_empty();
        if !is_leaf {
            self.keep_gap(&mut open, span.end);
        }
        let mut node = open.node;
        match node.role {
            Role::Ignored => return node,
            Role::Comment => node.text = self.source(span).to_owned(),
            Role::Text => read_string(&mut node, self.source(span)),
            Role::Wrapper if node.children.len() == 1 => {
                let mut only = node.children.remove(0);
                if !node.field.is_empty() {
                    only.field = node.field;
                }
                return only;
            }
            Role::Wrapper => node.role = Role::Other,
            Role::Block => {}
            Role::Literal if is_leaf => node.text = spelled_plainly(self.source(span)),
            _ if is_leaf => node.text = self.source(span).trim().to_owned(),
            _ => {}
        }
        brace_bodies(&mut node);
        self.code.tidy(&mut node);
        if node.role == Role::Comment {
            node.role = Role::Ignored;
        }
        mark_bindings(&mut node);
        let path = if node.role == Role::Call { node.path() } else { String::new() };
        node.effect = node.effect.or_else(|| self.code.effect(&node, &path));
        if node.effect == Some(Effect::Skip) {
            // Why a test is skipped is a remark.
            node.edit_arguments(|arguments| {
                arguments.retain(|argument| argument.role != Role::Text || path.contains("import"))
            });
        }
        node.sealed()
    }
}

fn line_around(text: &str, offset: usize) -> Range<usize> {
    let (before, after) = text.as_bytes().split_at(offset.min(text.len()));
    memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..before.len() + memchr::memchr(b'\n', after).unwrap_or(0)
}

/// The tree's shape says all that these do. A macro's tokens have no shape, so they keep theirs.
fn is_punctuation(node: &Node, parent_kind: &str, parent_role: Role) -> bool {
    if node.role != Role::Token || parent_kind == "token_tree" || parent_role == Role::Text {
        return false;
    }
    match node.text.as_str() {
        "" | "(" | ")" | "[" | "]" | "{" | "}" | "," => true,
        ";" => parent_role != Role::List,
        _ => parent_role == Role::Block && node.text != "&",
    }
}

/// Makes `if (a) b` the same as `if (a) { b }`.
fn brace_bodies(node: &mut Node) {
    if !matches!(node.role, Role::Branch | Role::Loop | Role::Function) {
        return;
    }
    for child in &mut node.children {
        if ["body", "consequence"].contains(&child.field) && child.role != Role::Block {
            let mut block = child.holding(Role::Block, Vec::new());
            std::mem::swap(child, &mut block);
            child.children.push(block);
            child.seal();
        }
    }
}

fn mark_bindings(node: &mut Node) {
    let binds_all = node.role == Role::Parameters;
    if !binds_all && !matches!(node.role, Role::Assignment | Role::Declaration | Role::Loop | Role::Function) {
        return;
    }
    let is_target = |child: &&mut Node| binds_all || super::names::TARGET_FIELDS.contains(&child.field);
    let mut pending: Vec<&mut Node> = node.children.iter_mut().filter(is_target).collect();
    while let Some(part) = pending.pop() {
        // In `a.b = 1` and `a[b] = 1`, no name is bound; nor is one in a type or a default value.
        let is_used = matches!(part.role, Role::Access | Role::Index | Role::Call)
            || ["type", "right"].contains(&part.field)
            || (binds_all && part.field == "value");
        if !is_used {
            part.binds |= part.role == Role::Name;
            pending.extend(&mut part.children);
        }
    }
}
