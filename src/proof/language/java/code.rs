//! How Java and its tests are written: JUnit 3 to 5, and TestNG.

use std::sync::LazyLock;

use crate::base::text::file_name;
use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{self, Directive, Extent, Rules, Suppression};
use crate::proof::code::{Code, Effect, Item, Kind, Mark, MarkKind, Node, Role, Tree, names};
use crate::proof::file_names::without_extension;

const DIRECTIVES: &[Directive] = &[("checkstyle:off", Extent::File, &["checkstyle"])];
const TEST_ANNOTATIONS: [&str; 6] =
    ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Property"];
const FRAMEWORKS: [&str; 6] = ["org.junit", "junit", "org.testng", "org.assertj", "org.hamcrest", "java"];

pub use Dialect::MessageLast as Source;

/// Where an assertion takes its message.
pub enum Dialect {
    MessageLast,
    /// JUnit 3 and 4.
    MessageFirst,
}

impl Code for Dialect {
    fn dialect(&self, _path: &str, text: &str) -> Option<&'static dyn Code> {
        let is_old = text.contains("org.junit.Assert") || text.contains("junit.framework");
        is_old.then_some(&Self::MessageFirst)
    }

    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_java::LANGUAGE.into());
        &GRAMMAR
    }

    fn role(&self, kind: &str, field: &str, parent: &str) -> Role {
        match kind {
            "line_comment" | "block_comment" => Role::Comment,
            _ if field == "type"
                && ["local_variable_declaration", "enhanced_for_statement", "resource"].contains(&parent) =>
            {
                Role::Ignored
            }
            "modifiers" if !["class_declaration", "method_declaration", "field_declaration"].contains(&parent) => {
                Role::Ignored
            }
            "throws" | "type_arguments" => Role::Ignored,
            "expression_statement" | "parenthesized_expression" | "generic_type" => Role::Wrapper,
            "identifier" if field == "key" => Role::Member,
            "identifier" | "type_identifier" | "this" => Role::Name,
            "string_literal" => Role::Text,
            "true" | "false" => Role::Literal,
            _ if kind.ends_with("_literal") && kind != "class_literal" => Role::Literal,
            "block" | "class_body" | "constructor_body" | "interface_body" => Role::Block,
            "array_initializer" | "element_value_array_initializer" => Role::List,
            "method_invocation" => Role::Call,
            "argument_list" | "annotation_argument_list" => Role::Arguments,
            "field_access" | "scoped_identifier" => Role::Access,
            "array_access" => Role::Index,
            "binary_expression" => Role::Operation,
            "method_declaration" | "constructor_declaration" | "lambda_expression" => Role::Function,
            "formal_parameters" | "inferred_parameters" | "catch_formal_parameter" => Role::Parameters,
            "for_statement" | "enhanced_for_statement" | "while_statement" | "do_statement" => Role::Loop,
            "if_statement" | "try_statement" | "switch_expression" => Role::Branch,
            "return_statement" | "break_statement" | "continue_statement" => Role::Jump,
            "assignment_expression" => Role::Assignment,
            "variable_declarator" | "resource" => Role::Declaration,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "assert_statement" => node.children.truncate(2),
            "method_invocation" => self.tidy_call(node),
            "binary_expression" if node.children.iter().all(|part| part.role == Role::Text || part.is_token("+")) => {
                *node = node.leaf(Role::Text, node.values().map(|part| part.text.as_str()).collect::<String>());
            }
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
            "throw_statement" if ["TestAbortedException", "SkipException"].iter().any(|name| node.mentions(name)) => {
                Some(Effect::Skip)
            }
            "throw_statement" => Some(Effect::Throw),
            "string_literal"
                if ["org.junit", "org.testng", "surefire."].iter().any(|name| node.text.starts_with(name)) =>
            {
                Some(Effect::DetectRunner)
            }
            "method_invocation" => match name {
                "exit" | "halt" if matches!(node.arguments(), [code] if code.text == "0") => Some(Effect::Exit),
                "fail" => Some(Effect::Fail),
                "abort" if path == name || path.starts_with("Assumptions") => Some(Effect::Skip),
                "mockStatic" | "mockConstruction" => Some(Effect::Patch),
                "println" | "print" | "printf" | "printStackTrace" => Some(Effect::Print),
                "clear" | "remove" | "removeIf" => Some(Effect::Shrink),
                _ if names::begins_with(name, "assume") => Some(Effect::Skip),
                _ if names::sounds_like_assertion(path)
                    || path.split('.').any(|part| names::begins_with(part, "verify")) =>
                {
                    Some(Effect::Assert)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn items(&self, node: &Node, group: &Item, _path: &str) -> Vec<Item> {
        let name = node.text_of("name");
        match node.kind {
            "package_declaration" => Vec::new(),
            "import_declaration" => {
                let source = node.children.iter().map(Node::path).collect::<String>();
                let name = node.child_of_kind("asterisk").is_none().then(|| names::last(&source));
                vec![Item::import(name, &source, node)]
            }
            "class_declaration" | "interface_declaration" => vec![class(node, group)],
            "method_declaration" => vec![method(node, group)],
            "constructor_declaration" => vec![Item::function(Kind::Hook, name, node, node)],
            "static_initializer" | "block" => vec![Item::function(Kind::Hook, "initializer", node, node)],
            "field_declaration" => {
                node.children.iter().filter(|one| one.field == "declarator").map(Item::statement).collect()
            }
            _ if name.is_empty() => vec![Item::statement(node)],
            _ => vec![Item::new(Kind::Helper, name, node).bound()],
        }
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        let name = without_extension(file_name(path));
        let is_found = name.starts_with("Test") || ["Test", "Tests", "TestCase"].iter().any(|end| name.ends_with(end));
        Vec::from_iter((!is_found).then(|| Mark::hidden(&tree.root, "its file has no test's name")))
    }

    fn is_well_known(&self, source: &str) -> bool {
        FRAMEWORKS.iter().any(|framework| names::is_within(source, framework))
    }

    /// Classes among the tests come first on the class path.
    fn shadows_code(&self, path: &str, read: &dyn Fn(&str) -> String) -> bool {
        let Some((module, class)) = path.split_once("src/test/java/") else {
            return false;
        };
        let is_no_class = class.ends_with("-info.java");
        let is_framework = class.starts_with("org/junit/") && file_name(class).starts_with("Assert");
        !is_no_class && (is_framework || !read(&format!("{module}src/main/java/{class}")).is_empty())
    }

    fn is_program(&self, _path: &str, tree: &Tree) -> bool {
        tree.root.walk().any(|node| node.kind == "method_declaration" && node.text_of("name") == "main")
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = suppression::in_comments(tree, DIRECTIVES);
        for node in tree.root.walk().filter(|node| node.text_of("name") == "SuppressWarnings") {
            let is_all = node.mentions("all") || node.mentions("checkstyle:all");
            if is_all || node.values().any(|value| value.text.starts_with("checkstyle")) {
                found.push(Suppression {
                    tools: &["checkstyle"],
                    extent: Extent::Local,
                    rules: if is_all { Rules::All } else { Rules::Named },
                    text: tree.source(&node.span).to_owned(),
                    line: node.line,
                });
            }
        }
        found
    }
}

impl Dialect {
    fn tidy_call(&self, call: &mut Node) {
        let path = call.path();
        if ["Stream.of", "List.of", "Set.of", "Arrays.asList", "assertAll"].contains(&path.as_str())
            && !matches!(call.arguments(), [only] if only.kind == "array_creation_expression")
        {
            for arguments in call.children.iter_mut().filter(|child| child.role == Role::Arguments) {
                arguments.role = Role::List;
                arguments.seal();
            }
        }
        // `Assert.assertEquals` and a static import of it are one.
        if matches!(path.split_once('.'), Some(("Assert" | "Assertions", name)) if !name.contains('.')) {
            call.children.drain(..2.min(call.children.len()));
            call.children[0] = call.children[0].leaf(Role::Name, names::last(&path));
        }
        let operands = match call.path().as_str() {
            "fail" => 0,
            "assertTrue" | "assertFalse" | "assertNull" | "assertNotNull" => 1,
            "assertEquals" | "assertNotEquals" | "assertSame" | "assertArrayEquals" | "assertThrows" => 2,
            _ => return,
        };
        call.edit_arguments(|arguments| {
            let place = if matches!(self, Self::MessageFirst) { 0 } else { arguments.len().saturating_sub(1) };
            let is_text = |message: &Node| {
                message.role == Role::Text
                    || (message.role == Role::Operation && message.child_in_role(Role::Text).is_some())
            };
            if arguments.len() > operands && is_text(&arguments[place]) {
                arguments.remove(place);
            }
        });
    }
}

fn annotations(node: &Node) -> impl Iterator<Item = (String, &Node)> {
    let modifiers = node.child_of_kind("modifiers").into_iter().flat_map(|modifiers| &modifiers.children);
    modifiers.filter_map(|annotation| Some((names::last(&annotation.child("name")?.path()).to_owned(), annotation)))
}

fn has_modifier(node: &Node, word: &str) -> bool {
    node.child_of_kind("modifiers").is_some_and(|modifiers| modifiers.children.iter().any(|one| one.is_token(word)))
}

fn marks(node: &Node) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (name, annotation) in annotations(node) {
        match name.as_str() {
            "Disabled" | "Ignore" => marks.push(MarkKind::Skip.on(&annotation.leaf(Role::Token, &name))),
            _ if name.starts_with("Disabled") || name.starts_with("Enabled") => {
                marks.push(MarkKind::Skip.on(annotation))
            }
            _ if name.ends_with("Source") => marks.push(MarkKind::Rows.on(&text_block_as_rows(annotation))),
            "Test" => {
                for option in annotation.arguments() {
                    match option.text_of("key") {
                        "enabled" => marks.push(MarkKind::Skip.on(option)),
                        "dataProvider" => marks.push(MarkKind::Rows.on(option)),
                        key if key.starts_with("expected") => marks.push(MarkKind::Meaning.on(option)),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    marks
}

fn text_block_as_rows(annotation: &Node) -> Node {
    let mut annotation = annotation.clone();
    annotation.rewrite(&mut |node| {
        if node.role == Role::Text && node.text.contains('\n') {
            let lines = node.text.lines().map(str::trim).filter(|line| !line.is_empty());
            *node = node.holding(Role::List, lines.map(|line| node.leaf(Role::Text, line)).collect());
        }
    });
    annotation
}

fn class(node: &Node, group: &Item) -> Item {
    let mut item = Item::function(Kind::Group, node.text_of("name"), node, node).bound().marked(marks(node));
    let is_inner = !group.name.is_empty() && !has_modifier(node, "static");
    if has_modifier(node, "abstract") || (is_inner && !annotations(node).any(|(name, _)| name == "Nested")) {
        item.marks.push(Mark::hidden(node, "JUnit does not run its class"));
    }
    // JUnit 3 finds tests by their names, in a class that extends another.
    item.parameters = node.child("superclass").cloned();
    item
}

fn method(node: &Node, group: &Item) -> Item {
    let name = node.text_of("name");
    let annotated: Vec<String> = annotations(node).map(|(name, _)| name).collect();
    let is_old_style = group.parameters.as_ref().is_some_and(|base| base.spelling().ends_with("TestCase"));
    let kind = if annotated.iter().any(|name| TEST_ANNOTATIONS.contains(&name.as_str()))
        || (is_old_style && name.starts_with("test") && has_modifier(node, "public"))
    {
        Kind::Test
    } else if annotated.iter().any(|name| name.starts_with("Before") || name.starts_with("After"))
        || ["setUp", "tearDown"].contains(&name)
    {
        Kind::Hook
    } else if annotated.iter().any(|name| ["Parameters", "DataProvider"].contains(&name.as_str())) {
        Kind::Fixture
    } else {
        Kind::Helper
    };
    let mut item = Item::function(kind, name, node, node).marked(marks(node));
    if kind == Kind::Test && (has_modifier(node, "private") || has_modifier(node, "static")) {
        item.marks.push(Mark::hidden(node, "it is private or static"));
    }
    // With no name, `@MethodSource` means the method that has the test's.
    for mark in item.marks.iter_mut().filter(|mark| mark.node.spelling() == "@MethodSource") {
        mark.node = mark.node.leaf(Role::Text, name);
    }
    if kind == Kind::Test { item } else { item.bound() }
}
