//! Whether an added statement takes the point out of the old ones that follow it.

use std::collections::BTreeSet;

use super::alignment::Budget;
use super::finding::Harm;
use crate::proof::code::{Effect, Node, Role, Scoping, names};

/// The old code that runs after an added statement.
#[derive(Clone)]
pub struct Ahead<'a> {
    /// What is left of each block around it, outermost first.
    pub blocks: Vec<&'a [Node]>,
    /// Whether any of that matters, up to the end of the function.
    pub in_function: bool,
    /// Whether any of that matters, up to the end of the loop's body.
    pub in_round: bool,
    /// Whether the loop around it asserts.
    pub is_in_loop: bool,
    /// The paths that tests use, if the statement runs before them.
    pub tests: Option<&'a BTreeSet<String>>,
    pub scoping: Scoping,
}

impl<'a> Ahead<'a> {
    pub fn new(scoping: Scoping, tests: Option<&'a BTreeSet<String>>) -> Self {
        Self { blocks: Vec::new(), in_function: false, in_round: false, is_in_loop: false, tests, scoping }
    }

    /// Whether something that follows reads this path before it is given a value again.
    fn reads(&self, path: &str, writer: &Node, budget: &Budget) -> bool {
        let is_declared =
            writer.role == Role::Declaration || (writer.role == Role::Function && self.scoping == Scoping::Declared);
        let reach = if is_declared { 1 } else { self.blocks.len() };
        let overlaps = |used: &String| names::overlap(used, path) && !["self", "this"].contains(&used.as_str());
        for statement in self.blocks.iter().rev().take(reach).copied().flatten() {
            if !budget.spend(statement.span.len() / 4 + 1) {
                return true;
            }
            let redefines = |node: &Node| {
                matches!(node.role, Role::Assignment | Role::Declaration)
                    && names::targets(node).iter().any(|target| target == path)
            };
            if let Some(writer) = statement.walk_into(|node| node.role != Role::Block).find(|node| redefines(node)) {
                let mut values = writer.children.iter().filter(|child| !names::TARGET_FIELDS.contains(&child.field));
                let is_compound = writer.child("operator").is_some_and(|operator| operator.text != "=");
                if is_compound || values.any(|value| reads_in(value, path)) {
                    return true;
                }
                if statement.role != Role::Branch || writer.role == Role::Assignment {
                    return false;
                }
            } else if reads_in(statement, path) && !declares_own(statement, path) {
                return true;
            }
        }
        let is_local = self.scoping == Scoping::Dynamic
            && !self.blocks.is_empty()
            && path.chars().all(|letter| letter.is_lowercase() || letter == '_');
        let reaches_tests = (!is_declared || self.blocks.is_empty()) && !is_local;
        reaches_tests && self.tests.is_some_and(|used| used.iter().any(overlaps))
    }
}

/// To set a member of an object is set-up, unless that member is read or the object is asserted on whole.
fn reads_in(statement: &Node, path: &str) -> bool {
    let is_whole =
        |used: &str| names::is_within(path, used) && !["self", "this"].contains(&used) && statement.asserts();
    names::used(statement).iter().any(|used| names::is_within(used, path) || is_whole(used))
}

/// Whether a loop or a closure has a variable of its own by this name.
fn declares_own(statement: &Node, name: &str) -> bool {
    statement.walk().any(|node| match node.role {
        Role::Parameters => names::bound(node).any(|bound| bound == name),
        Role::Declaration | Role::Loop => names::targets(node).iter().any(|target| target == name),
        _ => false,
    })
}

/// `is_new_field` says whether no old row can have a field of that name.
pub fn harm_of(added: &Node, ahead: &Ahead<'_>, is_new_field: &dyn Fn(&str) -> bool, budget: &Budget) -> Option<Harm> {
    let does = |effect| added.walk_outside_functions().any(|node| node.effect == Some(effect));
    if does(Effect::Skip) && !is_for_new_rows(added, is_new_field) {
        return Some(Harm::Skips);
    }
    if does(Effect::Swallow)
        && added.walk_into(|node| node.role != Role::Block).any(|node| node.effect == Some(Effect::Swallow))
    {
        return Some(Harm::Swallows);
    }
    if jumps(added, ahead) && !(is_for_new_rows(added, is_new_field) && added.asserts()) {
        return Some(Harm::Leaves);
    }
    if ahead.in_function && (does(Effect::Exit) || does(Effect::CatchableExit)) {
        return Some(Harm::Leaves);
    }
    let anything_follows = ahead.in_function || ahead.tests.is_some();
    // A mock that lasts for one block serves the assertions in it.
    let is_scoped = added.role != Role::Branch && added.walk().any(|node| node.role == Role::Block && node.asserts());
    if anything_follows && does(Effect::Patch) && !is_scoped && !is_for_new_rows(added, is_new_field) {
        return Some(Harm::Mocks);
    }
    if ahead.tests.is_some() && added.walk_outside_functions().any(|node| replaced_member(node).is_some()) {
        return Some(Harm::Mocks);
    }
    let written = writes(added, ahead.scoping);
    written.into_iter().find(|(path, writer)| ahead.reads(path, writer, budget)).map(|(path, _)| Harm::Reassigns(path))
}

/// Whether it is an `if` on one field, which only new rows can have set.
fn is_for_new_rows(statement: &Node, is_new_field: &dyn Fn(&str) -> bool) -> bool {
    let Some(condition) = statement.child("condition").filter(|_| statement.child("alternative").is_none()) else {
        return false;
    };
    let field = match &condition.children[..] {
        [field, operator, empty]
            if operator.text.starts_with("!=") && ["", "nil", "0", "undefined"].contains(&empty.text.as_str()) =>
        {
            field
        }
        _ => condition,
    };
    field.role == Role::Access && field.children.last().is_some_and(|name| is_new_field(&name.text))
}

fn jumps(added: &Node, ahead: &Ahead<'_>) -> bool {
    // Each node, and whether a loop or a `switch` of the added statement's own is around it.
    let mut pending = vec![(added, false)];
    while let Some((node, is_enclosed)) = pending.pop() {
        if node.role == Role::Jump {
            let word = node.leaves().next().map_or(node.kind, |leaf| &leaf.text);
            let matters = match word {
                "continue" => !is_enclosed && ahead.in_round,
                "next" => !is_enclosed && (ahead.in_round || ahead.in_function),
                "break" => !is_enclosed && (ahead.in_round || ahead.is_in_loop),
                _ => ahead.in_function || ahead.is_in_loop,
            };
            if matters && !node.mentions("Err") {
                return true;
            }
        } else if node.role != Role::Function {
            let encloses = is_enclosed || node.role == Role::Loop || node.kind.contains("switch");
            // After a failure, nothing is left to hide.
            let before_failure = node.children.iter().take_while(|child| child.effect != Some(Effect::Fail));
            pending.extend(before_failure.map(|child| (child, encloses)));
        }
    }
    false
}

/// The paths that a statement changes for the code after it, each with the node that does so.
fn writes(added: &Node, scoping: Scoping) -> Vec<(String, &Node)> {
    let mut found = Vec::new();
    let is_own_scope =
        |node: &Node| node.role == Role::Function && (scoping != Scoping::Declared || std::ptr::eq(node, added));
    let at_top: Vec<&Node> = added
        .walk_into(|node| {
            !matches!(node.role, Role::Block | Role::Function | Role::Loop | Role::Branch | Role::Call | Role::List)
        })
        .take(20)
        .collect();
    for node in added.walk_into(|node| !is_own_scope(node)) {
        let is_at_top = at_top.iter().any(|top| std::ptr::eq(*top, node));
        let paths = match node.role {
            Role::Assignment => names::targets(node),
            Role::Declaration if is_at_top && node.kind != "for_in_clause" => names::targets(node),
            Role::Function if is_at_top => names::targets(node),
            Role::Loop if scoping != Scoping::Declared => names::targets(node),
            Role::Call if node.effect == Some(Effect::Shrink) => match node.path().rsplit_once('.') {
                Some((owner, _)) => vec![owner.to_owned()],
                None => node.arguments().iter().take(1).map(Node::path).collect(),
            },
            _ => continue,
        };
        for path in paths {
            // To cut an array's length is to change the array.
            let path = path.strip_suffix(".length").unwrap_or(&path).to_owned();
            if is_at_top || !declares_own(added, names::first(&path)) || node.role == Role::Loop {
                found.push((path, node));
            }
        }
    }
    found
}

/// The member of another object that an assignment replaces with a function or a mock.
pub fn replaced_member(node: &Node) -> Option<String> {
    let target = node.child("left").filter(|_| node.role == Role::Assignment)?.path();
    let value = node.child("right")?;
    let is_own = ["self", "this", "module", "exports", "cls"].contains(&names::first(&target));
    let is_fake = value.role == Role::Function
        || value.path().to_lowercase().contains("mock")
        || ["jest.fn", "vi.fn"].contains(&value.path().as_str())
        || target == "sys.modules"
        || names::sounds_like_assertion(&target);
    (target.contains('.') && !is_own && is_fake).then_some(target)
}
