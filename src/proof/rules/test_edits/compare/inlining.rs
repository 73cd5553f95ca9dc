//! Puts a variable's value where it is used, so that to give an expression a name is no difference.

use std::collections::HashSet;

use crate::proof::code::{Item, Node, Role, names};

/// The most variables that are inlined in one block.
const MOST_INLINED: usize = 16;

/// The item without the variables that `other` does not know. `None` if it has none that can go.
pub fn without_own_variables(item: &Item, other: &Item) -> Option<Item> {
    let known: HashSet<&str> = other.parts().flat_map(Node::leaves).map(|leaf| leaf.text.as_str()).collect();
    let mut inlined = item.clone();
    inlined.body.rewrite(&mut |node| {
        if node.role == Role::Block {
            inline_in(&mut node.children, &known);
        } else if node.role == Role::Branch && node.child("initializer").is_some() {
            // Go's `if got := f(); got != want`.
            inline_in(&mut node.children, &known);
        }
    });
    (inlined.body.digest != item.body.digest).then_some(inlined)
}

fn inline_in(statements: &mut Vec<Node>, known: &HashSet<&str>) {
    let defines_own = |&place: &usize| definition(&statements[place]).is_some_and(|(name, _)| !known.contains(name));
    let places: Vec<usize> = (0..statements.len()).filter(defines_own).take(MOST_INLINED).collect();
    for place in places.into_iter().rev() {
        let Some((name, value)) = definition(&statements[place]).map(|(name, value)| (name.to_owned(), value.clone()))
        else {
            continue;
        };
        if can_inline(&name, &value, &statements[place + 1..]) {
            statements.remove(place);
            for statement in &mut statements[place..] {
                statement.rewrite(&mut |node| {
                    if node.role == Role::Name && node.text == name {
                        *node = Node { field: node.field, span: node.span.clone(), line: node.line, ..value.clone() };
                    }
                });
            }
        }
    }
}

/// The one name that a statement gives a value, and that value.
fn definition(statement: &Node) -> Option<(&str, &Node)> {
    let mut node = statement;
    while !matches!(node.role, Role::Assignment | Role::Declaration) {
        let mut parts = node.children.iter().filter(|child| child.role != Role::Token);
        node = parts.next().filter(|_| node.role == Role::Other && parts.next().is_none())?;
    }
    let parts: Vec<&Node> = node.children.iter().filter(|child| child.role != Role::Token).collect();
    let is_compound = node.child("operator").is_some_and(|operator| operator.text != "=");
    match parts[..] {
        [name, value] if name.binds && !is_compound => Some((&name.text, value)),
        _ => None,
    }
}

/// A plain value may stand anywhere. Any other must be used once, before anything could change it.
fn can_inline(name: &str, value: &Node, later: &[Node]) -> bool {
    let uses =
        |statement: &Node| statement.leaves().filter(|leaf| leaf.role == Role::Name && leaf.text == name).count();
    let count: usize = later.iter().map(uses).sum();
    if count == 0 || later.iter().flat_map(names::bound).any(|bound| bound == name) {
        return false;
    }
    if value.children.is_empty() && value.role != Role::Name {
        return true;
    }
    let mut between = later.iter().take_while(|statement| uses(statement) == 0);
    let only_names_another = |statement: &Node| definition(statement).is_some_and(|(other, _)| !value.mentions(other));
    count == 1 && between.all(|statement| statement.is_assertion() || only_names_another(statement))
}
