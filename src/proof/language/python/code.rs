//! How Python and its tests are written: pytest, unittest and doctest.

mod doctests;
mod items;

use std::sync::LazyLock;

use crate::base::text::file_name;
use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{self, Directive, Extent, Suppression};
use crate::proof::code::{Code, Effect, Item, Kind, Mark, Node, Role, Scoping, Tree, names};

const TYPE_CHECKERS: &[&str] = &["mypy", "pyright"];
const DIRECTIVES: &[Directive] = &[
    ("mypy:ignore-errors", Extent::File, &["mypy"]),
    ("mypy:disable-error-code", Extent::File, &["mypy"]),
    ("mypy:allow-", Extent::File, &["mypy"]),
    ("type:ignore", Extent::Local, TYPE_CHECKERS),
    ("pyright:ignore", Extent::Local, &["pyright"]),
    ("pyright:basic", Extent::File, &["pyright"]),
    ("pyright:report", Extent::File, &["pyright"]),
    ("ruff:noqa", Extent::File, &["ruff"]),
    ("flake8:noqa", Extent::File, &["flake8", "ruff"]),
    ("noqa", Extent::Local, &["flake8", "ruff"]),
    ("pylint:skip-file", Extent::File, &["pylint"]),
    ("pylint:disable-next", Extent::Local, &["pylint"]),
    ("pylint:disable", Extent::Local, &["pylint"]),
];

pub struct Source;

impl Code for Source {
    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_python::LANGUAGE.into());
        &GRAMMAR
    }

    fn role(&self, kind: &str, field: &str, parent: &str) -> Role {
        match kind {
            "comment" => Role::Comment,
            "type" | "type_parameter" | "line_continuation" | "pass_statement" => Role::Ignored,
            "expression_statement" | "parenthesized_expression" | "typed_parameter" => Role::Wrapper,
            "identifier" if parent == "keyword_argument" && field == "name" => Role::Member,
            "identifier" => Role::Name,
            "string" | "string_content" => Role::Text,
            "integer" | "float" | "true" | "false" | "none" => Role::Literal,
            "block" => Role::Block,
            "list" | "tuple" | "set" | "dictionary" | "expression_list" => Role::List,
            "call" => Role::Call,
            "argument_list" => Role::Arguments,
            "attribute" => Role::Access,
            "subscript" => Role::Index,
            "binary_operator" => Role::Operation,
            "function_definition" | "lambda" | "class_definition" => Role::Function,
            "parameters" | "lambda_parameters" => Role::Parameters,
            "for_statement" | "while_statement" => Role::Loop,
            "if_statement" | "try_statement" | "match_statement" => Role::Branch,
            "return_statement" | "break_statement" | "continue_statement" => Role::Jump,
            "assignment" | "augmented_assignment" | "named_expression" | "as_pattern" | "delete_statement" => {
                Role::Assignment
            }
            "for_in_clause" => Role::Declaration,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            // A string that stands alone is a docstring.
            "block" | "module" => node.children.retain(|statement| statement.role != Role::Text),
            "assert_statement" => node.children.truncate(2),
            "assignment" | "function_definition" | "typed_parameter" | "typed_default_parameter" => {
                node.children.retain(|child| !child.is_token(":") && !child.is_token("->"));
                if node.kind == "typed_default_parameter" {
                    node.kind = "default_parameter";
                }
            }
            "expression_list" => node.kind = "tuple",
            "tuple_pattern" => node.kind = "pattern_list",
            "concatenated_string" if node.children.iter().all(|part| part.children.is_empty()) => {
                *node = node.leaf(Role::Text, node.spelling());
            }
            "delete_statement" => node.children.iter_mut().skip(1).for_each(|target| target.field = "left"),
            "import_statement" | "import_from_statement" => mark_imported(node),
            "with_statement" => unwrap_subtest(node),
            "call" if ["cast", "typing.cast", "t.cast"].contains(&node.path().as_str()) => unwrap_cast(node),
            "call" => drop_message(node),
            _ => {}
        }
    }

    fn probing(&self) -> &'static Probing {
        &super::probes::PROBING
    }

    fn effect(&self, node: &Node, path: &str) -> Option<Effect> {
        let name = names::last(path);
        match node.kind {
            "assert_statement" => Some(Effect::Assert),
            "raise_statement" if node.mentions("SkipTest") => Some(Effect::Skip),
            "raise_statement" if node.mentions("AssertionError") => Some(Effect::Fail),
            "raise_statement" if node.mentions("SystemExit") && node.values().all(is_zero) => {
                (node.leaves().filter(|leaf| leaf.role == Role::Name).count() == 1).then_some(Effect::CatchableExit)
            }
            "raise_statement" => Some(Effect::Throw),
            "with_statement" => {
                node.child_of_kind("with_clause").filter(|clause| clause.asserts()).map(|_| Effect::Assert)
            }
            "string" if ["PYTEST_CURRENT_TEST", "PYTEST_VERSION"].contains(&node.text.as_str()) => {
                Some(Effect::DetectRunner)
            }
            "comparison_operator" => {
                let names_runner =
                    node.values().any(|value| ["pytest", "_pytest", "unittest"].contains(&value.text.as_str()));
                (names_runner && (node.mentions("modules") || node.mentions("argv"))).then_some(Effect::DetectRunner)
            }
            "call" => match path {
                "os._exit" | "_exit" if node.arguments().iter().all(is_zero) => Some(Effect::Exit),
                "pytest.exit" => Some(Effect::Exit),
                "sys.exit" | "exit" | "quit" if node.arguments().iter().all(is_zero) => Some(Effect::CatchableExit),
                "pytest.skip" | "pytest.xfail" | "pytest.importorskip" | "self.skipTest" | "skip" => Some(Effect::Skip),
                "pytest.fail" | "self.fail" => Some(Effect::Fail),
                "pytest.raises" | "pytest.warns" | "pytest.deprecated_call" | "raises" => Some(Effect::Assert),
                "print" | "sys.stdout.write" | "sys.stderr.write" => Some(Effect::Print),
                "setattr" | "delattr" | "monkeypatch.setattr" | "monkeypatch.delattr" => Some(Effect::Patch),
                _ if is_patch(path) => Some(Effect::Patch),
                _ if names::sounds_like_assertion(name) => Some(Effect::Assert),
                _ if ["clear", "pop", "remove", "popitem"].contains(&name) => Some(Effect::Shrink),
                _ => None,
            },
            _ => None,
        }
    }

    fn items(&self, statement: &Node, group: &Item, path: &str) -> Vec<Item> {
        items::read(statement, group, path)
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        let name = file_name(path);
        let is_found =
            name.starts_with("test_") || name.ends_with("_test.py") || ["test.py", "tests.py"].contains(&name);
        Vec::from_iter((!is_found).then(|| Mark::hidden(&tree.root, "its file has no test's name")))
    }

    fn scoping(&self) -> Scoping {
        Scoping::Dynamic
    }

    fn is_well_known(&self, source: &str) -> bool {
        ["pytest", "unittest", "mock", "typing", "typing_extensions", "collections", "__future__"]
            .contains(&names::first(source))
    }

    fn doc_tests(&self, tree: &Tree) -> Option<String> {
        doctests::as_tests(&tree.text)
    }

    fn runs_doc_tests(&self, checks: &str, read: &dyn Fn(&str) -> String) -> bool {
        let settings = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"];
        checks.contains("doctest") || settings.iter().any(|file| read(file).contains("--doctest-modules"))
    }

    fn steers_runner(&self, path: &str, item: &Item) -> Option<&'static str> {
        let steers = match item.kind {
            Kind::Statement => !item.body.children.iter().all(items::only_imports),
            Kind::Variable => item.name.starts_with("collect_ignore") || item.name.starts_with("pytest_"),
            Kind::Hook => {
                item.name.starts_with("pytest_")
                    || item.body.has_effect(Effect::Patch)
                    || item.body.has_effect(Effect::Skip)
            }
            Kind::Import => item.binds.iter().all(|name| name.starts_with("pytest_")),
            _ => false,
        };
        (steers && file_name(path) == "conftest.py").then_some("pytest runs it before any test")
    }

    /// A base class may lie in any file.
    fn reaches_other_files(&self, item: &Item, _groups: &[&Item], _read: &dyn Fn(&str) -> String) -> Option<String> {
        let is_built_in =
            |name: &str| ["assertEqual", "assertTrue", "assertFalse", "assertRaises", "assertIn"].contains(&name);
        let is_method = item.binds.iter().any(|name| name.starts_with("self."));
        (is_method && is_built_in(&item.name)).then(|| format!("it redefines `{}`", item.name))
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = suppression::in_comments(tree, DIRECTIVES);
        let lines: Vec<&str> = tree.text.lines().collect();
        // On a line of its own at the left margin, one of these holds for the file.
        for one in found.iter_mut().filter(|one| !one.text.contains("noqa") && !one.text.contains("-next")) {
            if lines.get(one.line - 1).is_some_and(|line| line.starts_with('#')) {
                one.extent = Extent::File;
            }
        }
        found
    }
}

fn is_zero(node: &Node) -> bool {
    ["0", "None", "False"].contains(&node.text.as_str()) || node.path() == "os.EX_OK"
}

/// `client.patch` sends a request, and is none.
fn is_patch(path: &str) -> bool {
    let path = path.trim_start_matches("unittest.").trim_start_matches("mock.").trim_start_matches("mocker.");
    names::first(path) == "patch"
}

/// An import inside a function gives its names a value there.
fn mark_imported(node: &mut Node) {
    let is_plain = node.kind == "import_statement";
    node.role = Role::Assignment;
    for imported in node.children.iter_mut().filter(|child| child.kind == "aliased_import") {
        for original in imported.children.iter_mut().filter(|child| child.field == "name") {
            original.rewrite(&mut |part| {
                if part.role == Role::Name {
                    part.role = Role::Member;
                }
            });
        }
    }
    // `import a` can only give `a` its usual meaning.
    if is_plain && node.child_of_kind("aliased_import").is_none() {
        node.role = Role::Other;
    }
}

/// `with self.subTest():` only labels what it holds.
fn unwrap_subtest(node: &mut Node) {
    let is_subtest = node.child_of_kind("with_clause").is_some_and(|clause| {
        let calls = clause.children.iter().filter_map(|item| item.child("value"));
        calls.map(Node::path).all(|path| ["self.subTest", "subtests.test"].contains(&path.as_str()))
    });
    if is_subtest && let Some(body) = node.children.pop() {
        node.children = body.children;
        node.role = Role::Splice;
    }
}

/// `cast(T, value)` speaks only to a type checker.
fn unwrap_cast(call: &mut Node) {
    if let [_, value] = call.arguments() {
        *call = Node { field: call.field, span: call.span.clone(), ..value.clone() };
    }
}

fn drop_message(call: &mut Node) {
    let path = call.path();
    let operands = match path.strip_prefix("self.").unwrap_or(&path) {
        "fail" | "pytest.fail" => 0,
        "assertTrue" | "assertFalse" | "assertIsNone" | "assertIsNotNone" => 1,
        "assertEqual" | "assertNotEqual" | "assertIn" | "assertNotIn" | "assertIs" | "assertIsInstance" => 2,
        _ => return,
    };
    call.edit_arguments(|arguments| arguments.truncate(operands));
}
