//! Sorts Ruby's statements into tests, groups, hooks and helpers.

use crate::proof::code::{Item, Kind, Mark, MarkKind, Node, Role, names};

const SHARED_TESTS: [&str; 4] = ["it_behaves_like", "it_should_behave_like", "include_examples", "include_context"];

pub fn read(node: &Node) -> Vec<Item> {
    match node.kind {
        "class" | "module" | "singleton_class" => vec![class(node)],
        "method" | "singleton_method" => {
            let name = node.text_of("name");
            let kind = match name {
                "setup" | "teardown" | "before_setup" | "after_teardown" => Kind::Hook,
                _ if name.starts_with("test_") && node.kind == "method" => Kind::Test,
                _ => Kind::Helper,
            };
            let mut item = Item::function(kind, name, node, node).bound();
            if let Some(owner) = node.child("object").filter(|owner| owner.text != "self") {
                item.binds = vec![format!("{}.{name}", owner.path())];
            }
            vec![item]
        }
        "call" if ["require", "require_relative"].contains(&node.path().as_str()) => Vec::new(),
        _ => match declared(node) {
            Some(item) => vec![item],
            None if holds_tests(node) => around_tests(node),
            None => vec![Item::statement(node)],
        },
    }
}

fn class(node: &Node) -> Item {
    let name = node.child("name").map(Node::spelling).unwrap_or_default();
    let mut item = Item::function(Kind::Group, &name, node, node);
    // To open a class of tests again hides nothing.
    if node.child("superclass").is_none() || !holds_tests(node) {
        item.binds = vec![name.replace("::", ".")];
    }
    let mut is_private = false;
    for member in &mut item.body.children {
        if member.role == Role::Name && ["private", "protected", "public"].contains(&member.text.as_str()) {
            is_private = member.text != "public";
        }
        // minitest runs only public methods.
        if is_private && member.text_of("name").starts_with("test_") {
            member.kind = "singleton_method";
        }
    }
    if node.kind == "class" && node.child("superclass").is_none() {
        item.marks.push(Mark::hidden(node, "its class inherits from no test class"));
    }
    item
}

fn kind_of(call: &Node) -> Option<Kind> {
    let path = if call.role == Role::Call { call.path() } else { return None };
    match path.trim_start_matches("RSpec.").trim_start_matches("config.") {
        "describe" | "context" | "feature" | "xdescribe" | "xcontext" | "fdescribe" | "fcontext" | "configure" => {
            Some(Kind::Group)
        }
        "shared_examples" | "shared_examples_for" | "shared_context" => Some(Kind::Group),
        "it" | "specify" | "example" | "scenario" | "test" | "should" | "its" | "xit" | "fit" | "xspecify" => {
            Some(Kind::Test)
        }
        "skip" | "pending" if call.child("block").is_some() => Some(Kind::Test),
        name if SHARED_TESTS.contains(&name) => Some(Kind::Test),
        "before" | "after" | "around" | "setup" | "teardown" => Some(Kind::Hook),
        "let" | "let!" | "subject" | "subject!" => Some(Kind::Variable),
        _ => None,
    }
}

fn declared(call: &Node) -> Option<Item> {
    let kind = kind_of(call)?;
    let path = call.path();
    let title = call.arguments().first().map(|title| title.spelling().trim_start_matches(':').to_owned());
    let name = title.clone().filter(|_| kind != Kind::Hook).unwrap_or_else(|| path.clone());
    let Some(block) = call.child("block").filter(|_| !SHARED_TESTS.contains(&path.as_str())) else {
        return Some(Item::new(if kind == Kind::Group { Kind::Statement } else { kind }, name, call));
    };
    let mut item = Item::function(kind, name, call, block);
    if kind == Kind::Variable {
        item.binds.extend(title);
        item.binds.extend(
            path.starts_with("subject").then(|| ["subject".to_owned(), "is_expected".to_owned()]).into_iter().flatten(),
        );
    }
    let word = call.leaf(Role::Token, names::last(&path));
    match word.text.as_str() {
        "xit" | "xspecify" | "xdescribe" | "xcontext" | "skip" | "pending" => item.marks.push(MarkKind::Skip.on(&word)),
        "fit" | "fdescribe" | "fcontext" => item.marks.push(MarkKind::Only.on(&word)),
        _ => {}
    }
    for option in call.arguments().iter().skip(1) {
        match option.child("key").unwrap_or(option).text.trim_start_matches(':') {
            "skip" | "pending" | "if" | "unless" => item.marks.push(MarkKind::Skip.on(option)),
            "focus" => item.marks.push(MarkKind::Only.on(option)),
            _ => {}
        }
    }
    Some(item)
}

fn holds_tests(node: &Node) -> bool {
    let is_test = |inner: &Node| inner.kind == "method" && inner.text_of("name").starts_with("test_");
    node.walk().any(|inner| is_test(inner) || (kind_of(inner) == Some(Kind::Test) && inner.child("block").is_some()))
}

fn around_tests(node: &Node) -> Vec<Item> {
    let is_loop = node.role == Role::Loop || names::last(&node.path()).starts_with("each");
    let groups = Item::groups_in(node, is_loop);
    if groups.is_empty() { vec![Item::new(Kind::Test, node.path(), node)] } else { groups }
}
