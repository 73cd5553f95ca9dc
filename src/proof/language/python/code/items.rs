//! Sorts Python's statements into tests, fixtures, helpers and imports.

use crate::proof::code::{Effect, Item, Kind, Mark, MarkKind, Node, Role, names};

const HOOKS: [&str; 9] =
    ["setUp", "tearDown", "asyncSetUp", "asyncTearDown", "setup_", "teardown_", "pytest_", "load_tests", "__init__"];
/// Decorators that neither skip a test nor change what it checks.
const HARMLESS: [&str; 9] =
    ["staticmethod", "classmethod", "property", "override", "settings", "wraps", "contextmanager", "dataclass", "tag"];

pub fn read(statement: &Node, group: &Item, path: &str) -> Vec<Item> {
    let definition = statement.child("definition").unwrap_or(statement);
    match definition.kind {
        "function_definition" => vec![function(statement, definition, group)],
        "class_definition" => vec![class(statement, definition)],
        "import_statement" | "import_from_statement" => imports(statement, path),
        "future_import_statement" => Vec::new(),
        "if_statement" | "try_statement" if only_imports(statement) => {
            let found =
                statement.walk().filter(|node| node.kind.starts_with("import_") && node.kind != "import_prefix");
            found.flat_map(|import| imports(import, path)).collect()
        }
        "if_statement" | "try_statement" | "with_statement" | "for_statement" if holds_tests(statement) => {
            Item::groups_in(statement, statement.role == Role::Loop)
        }
        "assignment" => vec![assignment(statement, group)],
        _ => vec![Item::statement(statement)],
    }
}

/// Whether a statement does no more than import, perhaps on a condition.
pub fn only_imports(statement: &Node) -> bool {
    let blocks = statement.walk().filter(|node| node.role == Role::Block);
    let mut inner = blocks.flat_map(|block| &block.children).peekable();
    inner.peek().is_some() && inner.all(|node| node.kind.starts_with("import_"))
}

fn holds_tests(statement: &Node) -> bool {
    statement.walk().any(|node| node.kind == "function_definition" && node.text_of("name").starts_with("test"))
}

fn decorators(statement: &Node) -> impl Iterator<Item = &Node> {
    statement
        .children
        .iter()
        .filter(|child| child.kind == "decorator")
        .filter_map(|decorator| decorator.children.last())
}

fn function(statement: &Node, definition: &Node, group: &Item) -> Item {
    let name = definition.text_of("name");
    let fixture = decorators(statement).find(|decorator| names::last(&decorator.path()) == "fixture");
    let is_method = !group.binds.is_empty();
    let kind = match fixture {
        Some(fixture) if fixture.mentions("autouse") => Kind::Hook,
        _ if HOOKS.iter().any(|hook| name.starts_with(hook)) || (is_method && name == "run") => Kind::Hook,
        Some(_) => Kind::Fixture,
        None if name.starts_with("test") || name == "runTest" => Kind::Test,
        None => Kind::Helper,
    };
    let mut item = Item::function(kind, name, statement, definition).marked(decorators(statement).filter_map(mark));
    item.binds = vec![if is_method && fixture.is_none() { format!("self.{name}") } else { name.to_owned() }];
    if kind == Kind::Test {
        // A test's parameters name fixtures, so they are uses.
        if let Some(parameters) = &mut item.parameters {
            parameters.rewrite(&mut |node| node.binds = false);
        }
        if item.body.walk_outside_functions().any(|node| node.kind == "yield") {
            item.marks.push(Mark::hidden(statement, "it is a generator"));
        }
    }
    if is_method && name == "run" && definition.child("parameters").is_some_and(|list| list.mentions("result")) {
        item.body.effect = Some(Effect::Patch);
    }
    item
}

fn class(statement: &Node, definition: &Node) -> Item {
    let name = definition.text_of("name");
    let mut item = Item::function(Kind::Group, name, statement, definition).bound();
    item.marks.extend(decorators(statement).filter_map(mark));
    let has_base = definition.arguments().iter().any(|base| base.text != "object");
    let has_constructor = item.body.children.iter().any(|member| member.text_of("name") == "__init__");
    if !has_base && (!name.starts_with("Test") || has_constructor) {
        item.marks.push(Mark::hidden(statement, "its class is not collected"));
    }
    item
}

fn mark(decorator: &Node) -> Option<Mark> {
    let path = decorator.path();
    let name = names::last(&path);
    let kind = match name {
        "parametrize" => return Some(parametrize(decorator)),
        "fixture" if decorator.mentions("params") => MarkKind::Rows,
        "fixture" => return None,
        "expand" | "given" | "subTests" => MarkKind::Rows,
        "example" => MarkKind::Case,
        "parameters" | "data" => {
            return Some(MarkKind::Rows.on(&decorator.holding(Role::List, decorator.arguments().to_vec())));
        }
        "xfail" | "expectedFailure" => MarkKind::Skip,
        _ if path.to_lowercase().contains("skip") || path.contains("require") || name.ends_with("_only") => {
            MarkKind::Skip
        }
        _ if path.contains("mark.") || HARMLESS.contains(&name) => return None,
        _ => MarkKind::Meaning,
    };
    let mut mark = kind.on(decorator);
    mark.node.edit_arguments(|arguments| {
        arguments.retain(|argument| !["reason", "ids"].contains(&argument.text_of("name")))
    });
    mark.node.seal();
    Some(mark)
}

/// The names that it binds and its rows, without their labels.
fn parametrize(decorator: &Node) -> Mark {
    let mut arguments = decorator.arguments().iter().filter(|argument| argument.text_of("name") != "ids");
    let mut parts = Vec::new();
    if let Some(list) = arguments.next() {
        let words = list.leaves().flat_map(|leaf| leaf.text.split(',')).map(str::trim).filter(|word| !word.is_empty());
        let bind = |word| Node { binds: true, ..list.leaf(Role::Name, word) };
        parts.push(list.holding(Role::Parameters, words.map(bind).collect()));
    }
    parts.extend(arguments.cloned());
    let mut node = decorator.holding(Role::Other, parts);
    node.rewrite(&mut |part| {
        if part.role == Role::Call && part.path() == "pytest.param" {
            let mut values = part.arguments().to_vec();
            values.retain(|value| value.text_of("name") != "id");
            *part = match values.as_slice() {
                [only] => only.clone(),
                _ => Node { kind: "tuple", ..part.holding(Role::List, values) },
            };
        }
    });
    MarkKind::Rows.on(&node)
}

fn assignment(statement: &Node, group: &Item) -> Item {
    let value = statement.child("right");
    let marks = Item::with_body(Kind::Marks, "", statement, None);
    match (statement.text_of("left"), value) {
        ("pytestmark", Some(list)) if list.role == Role::List => marks.marked(list.children.iter().filter_map(mark)),
        ("pytestmark", Some(one)) => marks.marked(mark(one)),
        ("__test__" | "__unittest_skip__", _) => marks.marked([MarkKind::Skip.on(statement)]),
        _ => {
            let mut item = Item::statement(statement);
            if !group.binds.is_empty() {
                item.binds = item.binds.iter().map(|name| format!("self.{name}")).collect();
            }
            item
        }
    }
}

fn imports(statement: &Node, path: &str) -> Vec<Item> {
    let module = statement.child("module_name").map(|module| absolute(&module.spelling(), path));
    if statement.child_of_kind("wildcard_import").is_some() {
        return vec![Item::import(None, module.unwrap_or_default(), statement)];
    }
    let import = |imported: &Node| {
        let original = imported.child("name").unwrap_or(imported).spelling();
        let alias = imported.child("alias").map(|alias| alias.text.as_str());
        match (&module, alias) {
            (Some(module), _) => {
                Item::import(Some(alias.unwrap_or(&original)), format!("{module}.{original}"), statement)
            }
            (None, Some(alias)) => Item::import(Some(alias), &original, statement),
            (None, None) => Item::import(Some(names::first(&original)), names::first(&original), statement),
        }
    };
    statement.children.iter().filter(|child| child.field == "name").map(import).collect()
}

fn absolute(module: &str, path: &str) -> String {
    let rest = module.trim_start_matches('.');
    let dots = module.len() - rest.len();
    if dots == 0 {
        return module.to_owned();
    }
    let mut parts: Vec<&str> = path.trim_start_matches("src/").split('/').collect();
    parts.truncate(parts.len().saturating_sub(dots));
    parts.extend(rest.split('.').filter(|part| !part.is_empty()));
    parts.join(".")
}
