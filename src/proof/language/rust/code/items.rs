//! Sorts Rust's items into tests, modules, helpers and imports.

use crate::proof::code::{Item, Kind, Mark, MarkKind, Node, Role, names};

const TEST_ATTRIBUTES: [&str; 7] =
    ["test", "rstest", "test_case", "quickcheck", "proptest", "wasm_bindgen_test", "bench"];

pub fn read(node: &Node, group: &Item) -> Vec<Item> {
    let name = node.text_of("name");
    let attributes: Vec<&Node> = attributes(node).collect();
    let is_test = attributes.iter().any(|attribute| TEST_ATTRIBUTES.contains(&names::last(&name_of(attribute))));
    let mut items = match node.kind {
        "inner_attribute_item" => {
            let marks = node.child_of_kind("attribute").and_then(mark);
            return vec![Item::with_body(Kind::Marks, "", node, None).marked(marks)];
        }
        "use_declaration" => imports(node),
        "function_item" => {
            let is_fixture = attributes.iter().any(|attribute| name_of(attribute) == "fixture");
            let helper = if is_fixture { Kind::Fixture } else { Kind::Helper };
            let item = Item::function(if is_test { Kind::Test } else { helper }, name, node, node);
            // A method is reached through its type, and a test is not reached at all.
            vec![if is_test || group.name.starts_with("impl ") { item } else { item.bound() }]
        }
        "mod_item" if node.child("body").is_some() => vec![Item::function(Kind::Group, name, node, node)],
        "mod_item" => vec![Item::with_body(Kind::Module, name, node, None)],
        "impl_item" => {
            let parts = ["trait", "type"].iter().filter_map(|field| node.child(field)).map(Node::spelling);
            vec![Item::function(Kind::Group, format!("impl {}", parts.collect::<Vec<_>>().join(" for ")), node, node)]
        }
        "const_item" | "static_item" => vec![Item::with_body(Kind::Variable, name, node, node.child("value")).bound()],
        "macro_invocation" => vec![invocation(node)],
        _ if name.is_empty() => vec![Item::new(Kind::Statement, "", node)],
        _ => vec![Item::new(Kind::Helper, name, node).bound()],
    };
    let is_for_tests = is_test || attributes.iter().any(|attribute| needs_test_build(attribute));
    for item in &mut items {
        item.is_for_tests |= is_for_tests;
        item.marks.extend(attributes.iter().filter_map(|attribute| mark(attribute)));
    }
    items
}

fn attributes(node: &Node) -> impl Iterator<Item = &Node> {
    node.children
        .iter()
        .filter(|child| child.kind == "attribute_item")
        .filter_map(|item| item.child_of_kind("attribute"))
}

fn name_of(attribute: &Node) -> String {
    attribute.children.first().map(Node::path).unwrap_or_default()
}

fn needs_test_build(attribute: &Node) -> bool {
    let spelled = attribute.spelling();
    name_of(attribute) == "cfg"
        && attribute.mentions("test")
        && !spelled.contains("nottest")
        && !spelled.starts_with("cfgany")
}

fn mark(attribute: &Node) -> Option<Mark> {
    let name = name_of(attribute);
    match names::first(&name) {
        "cfg" if attribute.spelling() == "cfgtest" => None,
        // Why it is ignored is a remark.
        "ignore" => Some(MarkKind::Skip.on(&attribute.children[0])),
        "cfg" | "path" => Some(MarkKind::Skip.on(attribute)),
        "cfg_attr" if ["ignore", "should_panic", "cfg"].iter().any(|word| attribute.mentions(word)) => {
            Some(MarkKind::Skip.on(attribute))
        }
        "should_panic" => Some(MarkKind::Meaning.on(attribute)),
        "case" | "test_case" => Some(MarkKind::Case.on(attribute.child("arguments").unwrap_or(attribute))),
        _ => None,
    }
}

/// A macro that stands among items declares tests, as `proptest!` does, or data.
fn invocation(node: &Node) -> Item {
    let mut contents = node.clone();
    contents.children.retain(|child| child.kind != "attribute_item");
    for braces in contents.children.iter_mut().filter(|child| child.role == Role::List) {
        braces.role = Role::Block;
        braces.seal();
    }
    let name = node.path();
    let is_data = ["thread_local!", "lazy_static!"].contains(&name.as_str());
    let mut item = Item::new(if is_data { Kind::Statement } else { Kind::Test }, name, &contents.sealed());
    item.is_for_tests = node.walk().any(|part| part.role == Role::List && part.spelling() == "test");
    item
}

pub fn imports(declaration: &Node) -> Vec<Item> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(declaration.child("argument").map(|tree| (String::new(), tree)));
    while let Some((prefix, node)) = pending.pop() {
        let extended = |part: Option<&Node>| {
            let parts = [prefix.clone(), part.map(Node::path).unwrap_or_default()];
            let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty() && part != "self").collect();
            parts.join(".")
        };
        let (name, source) = match node.kind {
            "use_list" => {
                pending.extend(node.children.iter().map(|child| (prefix.clone(), child)));
                continue;
            }
            "scoped_use_list" => {
                pending.extend(node.child("list").map(|list| (extended(node.child("path")), list)));
                continue;
            }
            "use_wildcard" => {
                found.push(Item::import(None, extended(node.children.first()), declaration));
                continue;
            }
            "use_as_clause" => (node.text_of("alias").to_owned(), extended(node.child("path"))),
            _ => (names::last(&extended(Some(node))).to_owned(), extended(Some(node))),
        };
        let mut import = Item::import(Some(&name), source, declaration);
        // It may be a macro.
        import.binds.push(format!("{name}!"));
        found.push(import);
    }
    found
}
