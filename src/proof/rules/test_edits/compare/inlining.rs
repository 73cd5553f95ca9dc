//! Puts a variable's value or a helper's body where it is used, so that to give code a name is no difference.

use std::collections::HashSet;

use super::finding::Located;
use crate::proof::code::{Item, Kind, Node, Role, names};
use crate::proof::rules::test_file::TestFile;

/// The most variables that are inlined in one block, and helpers in one item.
const MOST_INLINED: usize = 16;

/// The item with the body of each helper that it calls and `other` lacks. `None` if it calls none.
pub fn without_own_helpers(item: Located<'_>, other: &TestFile) -> Option<Item> {
    let mut calls_left = MOST_INLINED;
    let mut inlined = item.item().clone();
    inlined.body.rewrite(&mut |node| {
        if node.role != Role::Block {
            return;
        }
        for statement in std::mem::take(&mut node.children) {
            match body_of_call(&statement, item, other).filter(|_| calls_left > 0) {
                Some(mut body) => {
                    calls_left -= 1;
                    node.children.append(&mut body.children);
                }
                None => node.children.push(statement),
            }
        }
    });
    (calls_left < MOST_INLINED).then_some(inlined)
}

fn body_of_call(call: &Node, caller: Located<'_>, other: &TestFile) -> Option<Node> {
    let path = (call.role == Role::Call).then(|| call.path())?;
    let &[place] = caller.file.resolve(caller.place, &path) else {
        return None;
    };
    let helper = caller.file.item(place);
    let parameters: Vec<&str> =
        helper.parameters.iter().flat_map(names::bound).filter(|name| *name != "self").collect();
    // One that is `async` or a generator does nothing when it is only called.
    let is_deferred = caller.file.quote(&(helper.span.start..helper.body.span.start)).contains("async")
        || helper.body.mentions("yield");
    let is_plain = helper.kind == Kind::Helper && helper.marks.is_empty() && !is_deferred;
    if !is_plain || parameters.len() != call.arguments().len() || other.items().any(|(_, old)| old.name == helper.name)
    {
        return None;
    }
    let mut body = helper.body.clone();
    body.rewrite(&mut |node| {
        if let Some(index) =
            parameters.iter().position(|name| node.role == Role::Name && !node.binds && node.text == *name)
        {
            *node = Node { field: node.field, ..call.arguments()[index].clone() };
        }
    });
    let is_reassigned = names::bound(&helper.body).any(|name| parameters.contains(&name));
    (!is_reassigned).then_some(body)
}

/// The item with each `with` block that `other` lacks as its head and then its statements. `None` if it has none.
pub fn without_own_wrappers(item: &Item, other: &Item) -> Option<Item> {
    let known: HashSet<u64> = other.body.walk().map(|node| node.digest).collect();
    let is_own_wrapper = |statement: &Node| match &statement.children[..] {
        [.., head, _colon, _block] if statement.kind == "with_statement" => {
            !head.asserts() && !known.contains(&head.digest)
        }
        _ => false,
    };
    let mut unwrapped = item.clone();
    unwrapped.body.rewrite(&mut |node| {
        if node.role != Role::Block {
            return;
        }
        for mut statement in std::mem::take(&mut node.children) {
            let block = if is_own_wrapper(&statement) { statement.children.pop() } else { None };
            if let Some(colon) = statement.children.last().filter(|_| block.is_some()) {
                statement.span.end = colon.span.start;
            }
            node.children.push(statement.sealed());
            node.children.extend(block.into_iter().flat_map(|block| block.children));
        }
    });
    (unwrapped.body.digest != item.body.digest).then_some(unwrapped)
}

/// The item without the variables that `other` does not know. `None` if it has none that can go.
pub fn without_own_variables(item: &Item, other: &Item) -> Option<Item> {
    let names = other.parts().flat_map(Node::leaves).filter(|leaf| leaf.role == Role::Name);
    let known: HashSet<&str> = names.map(|leaf| leaf.text.as_str()).collect();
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
        if let Some(reach) = reach_of_inlining(&name, &value, &statements[place + 1..]) {
            statements.remove(place);
            for statement in &mut statements[place..place + reach] {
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

/// In how many of the `later` statements a value may stand for its name. `None` if it must stay where it is.
///
/// A plain value may stand anywhere. Any other is worked out once, so it stands only at its first use, and only if
/// nothing could change it before that.
fn reach_of_inlining(name: &str, value: &Node, later: &[Node]) -> Option<usize> {
    let uses =
        |statement: &Node| statement.leaves().filter(|leaf| leaf.role == Role::Name && leaf.text == name).count();
    let first = later.iter().position(|statement| uses(statement) > 0)?;
    if later.iter().flat_map(names::bound).any(|bound| bound == name) {
        return None;
    }
    if value.children.is_empty() && value.role != Role::Name {
        return Some(later.len());
    }
    let only_names_another = |statement: &Node| definition(statement).is_some_and(|(other, _)| !value.mentions(other));
    let is_unchanged = later[..first].iter().all(|statement| statement.is_assertion() || only_names_another(statement));
    (uses(&later[first]) == 1 && is_unchanged).then_some(first + 1)
}
