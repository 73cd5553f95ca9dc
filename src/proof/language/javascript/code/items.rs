//! Sorts JavaScript's statements into tests, groups, hooks, helpers and imports.

use crate::proof::code::{Item, Kind, Mark, MarkKind, Node, Role, names};
use crate::proof::file_names::joined;

const HOOKS: [&str; 8] = ["before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll", "setup", "teardown"];
const EXTENSIONS: [&str; 8] = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"];

pub fn read(statement: &Node, path: &str) -> Vec<Item> {
    let node = match statement.kind {
        "export_statement" => statement.child("declaration").unwrap_or(statement),
        "await_expression" => statement.children.last().unwrap_or(statement),
        _ => statement,
    };
    match node.kind {
        "import_statement" => imports(node, path),
        "variable_declaration" => node.children.iter().flat_map(|one| declaration(one, path)).collect(),
        "function_declaration" | "generator_function_declaration" | "class_declaration" => {
            vec![Item::function(Kind::Helper, node.text_of("name"), statement, node).bound()]
        }
        "ambient_declaration" => Vec::new(),
        _ => match test_or_hook(statement, node) {
            Some(item) => vec![item],
            None if holds_tests(node) => around_tests(node),
            None => vec![exported_helper(node).unwrap_or_else(|| Item::statement(statement))],
        },
    }
}

/// What a call such as `it.skip.each(rows)(name, body)` declares.
fn kind_of(call: &Node) -> Option<Kind> {
    if call.role != Role::Call {
        return None;
    }
    let path = call.path();
    if HOOKS.contains(&path.strip_prefix("test.").unwrap_or(&path)) {
        return Some(Kind::Hook);
    }
    match names::first(path.trim_start_matches("Deno.")) {
        "describe" | "context" | "suite" | "xdescribe" | "fdescribe" | "xcontext" => Some(Kind::Group),
        "test" if path.starts_with("test.describe") => Some(Kind::Group),
        "it" | "test" | "specify" | "xit" | "fit" | "xtest" if !call.arguments().is_empty() => Some(Kind::Test),
        // A project's own, such as `testOnWindows`.
        name if has_title_and_body(call) && names::begins_with(name, "describe") => Some(Kind::Group),
        name if has_title_and_body(call) && (names::begins_with(name, "test") || names::begins_with(name, "it")) => {
            Some(Kind::Test)
        }
        _ => None,
    }
}

fn has_title_and_body(call: &Node) -> bool {
    matches!(call.arguments(), [title, body] if title.role == Role::Text && body.role == Role::Function)
}

fn test_or_hook(statement: &Node, call: &Node) -> Option<Item> {
    let kind = kind_of(call)?;
    let arguments = call.arguments();
    let name = match arguments.first() {
        Some(title) if kind != Kind::Hook && title.role != Role::Function => title_of(title),
        _ => call.path(),
    };
    let mut item = match arguments.iter().find(|argument| argument.role == Role::Function) {
        Some(function) => Item::function(kind, name, statement, function),
        None => {
            // Its body is made elsewhere, as in `it('adds', check(2, 2))`.
            let rest = arguments.iter().skip(usize::from(kind != Kind::Hook)).cloned().collect();
            let kind = if kind == Kind::Group { Kind::Test } else { kind };
            Item::with_body(kind, name, statement, Some(&call.holding(Role::Block, rest)))
        }
    };
    item.declared_by = Some(names::first(&call.path()).to_owned());
    item.marks = modifiers(call);
    let options = arguments.iter().filter(|argument| argument.kind == "object").flat_map(|object| &object.children);
    for option in options.filter(|option| option.text_of("value") != "false") {
        match option.child("key").unwrap_or(option).text.as_str() {
            "skip" | "todo" | "fails" => item.marks.push(MarkKind::Skip.on(option)),
            "only" => item.marks.push(MarkKind::Only.on(option)),
            _ => {}
        }
    }
    Some(item)
}

/// A title that is computed has `…` for each part that is not known, or is empty.
fn title_of(title: &Node) -> String {
    match title.role {
        Role::Text if !title.children.is_empty() => {
            title.children.iter().map(|part| if part.role == Role::Text { part.text.as_str() } else { "…" }).collect()
        }
        Role::Text | Role::Name => title.text.clone(),
        _ => String::new(),
    }
}

fn modifiers(call: &Node) -> Vec<Mark> {
    let mut marks = Vec::new();
    let mut link = call.child("function");
    while let Some(node) = link {
        let callee = if node.role == Role::Call { node.child("function") } else { Some(node) };
        let word = callee.map_or("", |callee| &callee.child("property").unwrap_or(callee).text);
        let kind = match word {
            "skip" | "todo" | "skipIf" | "runIf" | "if" | "fixme" | "failing" | "fails" => Some(MarkKind::Skip),
            "xit" | "xtest" | "xdescribe" | "xcontext" => Some(MarkKind::Skip),
            "only" | "fit" | "fdescribe" => Some(MarkKind::Only),
            "each" | "for" => Some(MarkKind::Rows),
            "test" | "it" | "describe" | "context" | "suite" | "specify" | "Deno" => None,
            _ if callee.is_some_and(|callee| callee.role == Role::Name) && !HOOKS.contains(&word) => {
                Some(MarkKind::Skip)
            }
            _ => None,
        };
        if let Some(kind) = kind {
            let mut parts = vec![node.leaf(Role::Token, word)];
            parts.extend(node.child("arguments").map(table_rows));
            marks.push(kind.on(&node.holding(Role::Other, parts)));
        }
        link = callee.and_then(|callee| callee.child("object"));
    }
    marks
}

/// Splits a table that is written as a template into its lines. Other arguments stay as they are.
fn table_rows(arguments: &Node) -> Node {
    if arguments.role != Role::Text {
        return arguments.clone();
    }
    if arguments.children.is_empty() {
        let lines = arguments.text.lines().map(|line| line.split_whitespace().collect::<String>());
        let rows = lines.filter(|line| !line.is_empty()).map(|line| arguments.leaf(Role::Text, line));
        return arguments.holding(Role::List, rows.collect());
    }
    let lines = arguments.children.split(|part| part.role == Role::Text && part.text.contains('\n'));
    let cells = |line: &[Node]| line.iter().filter(|part| part.role != Role::Text).cloned().collect();
    arguments.holding(Role::List, lines.filter_map(|line| Node::joining(Role::Other, cells(line))).collect())
}

fn holds_tests(node: &Node) -> bool {
    node.walk().any(|inner| matches!(kind_of(inner), Some(Kind::Test | Kind::Group)))
}

fn around_tests(node: &Node) -> Vec<Item> {
    let path = node.path();
    let is_loop = node.role == Role::Loop || ["forEach", "map"].contains(&names::last(&path));
    let groups = Item::groups_in(node, is_loop);
    if groups.is_empty() { vec![Item::new(Kind::Test, path, node)] } else { groups }
}

/// `exports.check = function () {}`.
fn exported_helper(node: &Node) -> Option<Item> {
    let target = node.child("left")?.path();
    let function = node.child("right").filter(|value| value.role == Role::Function)?;
    let is_export = names::first(target.trim_start_matches("module.")) == "exports";
    is_export.then(|| Item::function(Kind::Helper, names::last(&target), node, function))
}

fn declaration(declarator: &Node, path: &str) -> Vec<Item> {
    let (Some(target), Some(value)) = (declarator.child("name"), declarator.child("value")) else {
        return vec![Item::statement(declarator)];
    };
    if value.role == Role::Function {
        return vec![Item::function(Kind::Helper, &target.text, declarator, value).bound()];
    }
    let Some(source) = required(value, path) else {
        return vec![Item::statement(declarator)];
    };
    if target.role == Role::Name {
        return vec![Item::import(Some(&target.text), source, declarator)];
    }
    let import = |part: &Node| {
        let original = &part.child("key").unwrap_or(part).text;
        Item::import(Some(&part.child("value").unwrap_or(part).text), format!("{source}.{original}"), declarator)
    };
    target.children.iter().map(import).collect()
}

/// The source of `require('a')` or of `require('a').b`.
fn required(value: &Node, path: &str) -> Option<String> {
    if value.role == Role::Access {
        return Some(format!("{}.{}", required(value.child("object")?, path)?, value.text_of("property")));
    }
    match value.arguments() {
        [module] if value.text_of("function") == "require" && module.role == Role::Text => {
            Some(resolved(&module.text, path))
        }
        _ => None,
    }
}

fn imports(statement: &Node, path: &str) -> Vec<Item> {
    let source = resolved(statement.text_of("source"), path);
    let Some(clause) = statement.child_of_kind("import_clause") else {
        return vec![Item::statement(statement)];
    };
    let is_whole = |node: &Node| node.kind == "import_specifier";
    let parts = clause.walk_into(|node| !is_whole(node)).filter(|node| is_whole(node) || node.role == Role::Name);
    let import = |part: &Node| match part.child("name") {
        Some(original) => {
            let name = &part.child("alias").unwrap_or(original).text;
            Item::import(Some(name), format!("{source}.{}", original.text), statement)
        }
        None => Item::import(Some(&part.text), &source, statement),
    };
    parts.map(import).collect()
}

/// One spelling for each module. A file's begins with `/`, for the top of the repository.
fn resolved(module: &str, path: &str) -> String {
    if !module.starts_with('.') {
        return module.trim_start_matches("node:").to_owned();
    }
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let file = format!("/{}", joined(folder, module).unwrap_or_else(|| module.to_owned()));
    let bare = EXTENSIONS.iter().find_map(|extension| file.strip_suffix(extension)).unwrap_or(&file);
    bare.trim_end_matches("/index").trim_end_matches('/').to_owned()
}
