//! Tells a table of cases, which may grow, from a list that is an input or an expected value.

use std::collections::HashSet;

use crate::proof::code::{Effect, Item, Mark, MarkKind, Node, Role, names};

const LOOPING_METHODS: [&str; 5] = ["each", "forEach", "for_each", "map", "flatMap"];
/// The ends of names that a table has, and an expected value has not.
const TABLE_NAMES: [&str; 6] = ["cases", "tests", "table", "scenarios", "examples", "tcs"];

/// Whether this child of a node gives a loop what it goes through.
pub fn is_looped_over(parent: &Node, child: &Node) -> bool {
    match parent.role {
        Role::Loop => child.role != Role::Block,
        Role::Call if !matches!(child.role, Role::Arguments | Role::Function) => {
            let path = parent.path();
            LOOPING_METHODS.iter().any(|method| names::begins_with(names::last(&path), method))
        }
        _ => false,
    }
}

/// The names that these items take cases from, and do not otherwise assert on.
pub fn tables<'i>(items: impl Iterator<Item = &'i Item>) -> HashSet<String> {
    let mut looped = HashSet::new();
    let mut asserted = HashSet::new();
    for item in items {
        looped.extend(item.marks.iter().flat_map(named_by));
        let has_assertions = item.body.asserts();
        for node in item.body.walk() {
            let mut sources = node.children.iter().filter(|child| is_looped_over(node, child)).peekable();
            if sources.peek().is_some() && (!has_assertions || node.asserts()) {
                looped.extend(sources.flat_map(whole_names));
            }
            match node.effect {
                Some(Effect::Assert) => asserted.extend(whole_names(node)),
                Some(Effect::Check) => looped.extend(whole_names(node).filter(|name| is_named_as_table(name))),
                _ if node.role == Role::Branch && node.asserts() => asserted.extend(whole_names(node)),
                _ => {}
            }
        }
    }
    looped.into_iter().filter(|name| !asserted.contains(name) || is_named_as_table(name)).map(str::to_owned).collect()
}

fn named_by(mark: &Mark) -> impl Iterator<Item = &str> {
    let is_rows = mark.kind == MarkKind::Rows;
    let parts = mark.node.walk_into(move |node| {
        is_rows && (node.role != Role::List || node.children.iter().all(|row| row.role == Role::Text))
    });
    parts.map(|node| node.text.as_str())
}

fn is_named_as_table(name: &str) -> bool {
    let name = name.to_lowercase();
    TABLE_NAMES.iter().any(|end| name.ends_with(end)) && !name.starts_with("expected") && !name.starts_with("want")
}

/// The names in a node, outside its blocks and lists, of which it takes more than one entry.
fn whole_names(node: &Node) -> impl Iterator<Item = &str> {
    let parts = node.walk_into(|part| !matches!(part.role, Role::Block | Role::Index | Role::List));
    parts.filter(|part| matches!(part.role, Role::Name | Role::Member) && !part.binds).map(|part| part.text.as_str())
}

/// Whether a statement of a function that provides cases gives just one, so that a list in it is that case's own.
pub fn gives_one_row(node: &Node) -> bool {
    let adds = |name: &str| ["add", "append", "push"].iter().any(|word| name.eq_ignore_ascii_case(word));
    node.kind.starts_with("yield") || (node.role == Role::Call && adds(names::last(&node.path())))
}

/// Whether a variable is a map of which these items only ever take single entries, so that a new one bears on none.
pub fn is_only_looked_up<'i>(variable: &Item, items: impl Iterator<Item = &'i Item>) -> bool {
    let Some(map) = variable.body.walk().find(|node| node.role == Role::List) else {
        return false;
    };
    let keys: Option<HashSet<&str>> =
        map.children.iter().map(|entry| Some(entry.child("key")?.text.as_str())).collect();
    let Some(keys) = keys else {
        return false;
    };
    let is_use = |node: &Node| node.role == Role::Name && !node.binds && node.text == variable.name;
    let takes_entry = |node: &Node| {
        let names_key =
            node.role == Role::Access && node.children.last().is_some_and(|key| keys.contains(key.text.as_str()));
        (node.role == Role::Index || names_key) && node.children.first().is_some_and(is_use)
    };
    let nodes: Vec<&Node> = items.flat_map(Item::parts).flat_map(Node::walk).collect();
    let uses = nodes.iter().filter(|node| is_use(node)).count();
    uses > 0 && uses == nodes.iter().filter(|node| takes_entry(node)).count()
}
