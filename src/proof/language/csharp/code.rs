//! How C# and its tests are written: xUnit, NUnit and MSTest.

use std::sync::LazyLock;

use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{Extent, Rules, Suppression};
use crate::proof::code::{Code, Comment, Effect, Item, Kind, Mark, MarkKind, Node, Role, Tree, names};

const TEST_ATTRIBUTES: [&str; 5] = ["Test", "TestCase", "TestCaseSource", "TestMethod", "DataTestMethod"];
const ASSERTION_CLASSES: [&str; 4] = ["Assert", "ClassicAssert", "CollectionAssert", "StringAssert"];
/// The kind of node that holds an `#if` and a block of what it governs.
const CONDITIONAL: &str = "conditional_block";
const MAX_NESTED_CONDITIONS: usize = 4;

pub struct Source;

impl Code for Source {
    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_c_sharp::LANGUAGE.into());
        &GRAMMAR
    }

    fn role(&self, kind: &str, field: &str, parent: &str) -> Role {
        match kind {
            "comment" | "preproc_pragma" | "preproc_region" | "preproc_endregion" | "preproc_nullable" => Role::Comment,
            _ if field == "type" && ["variable_declaration", "foreach_statement"].contains(&parent) => Role::Ignored,
            "expression_statement" | "parenthesized_expression" | "argument" | "attribute_argument" => Role::Wrapper,
            "collection_element" | "expression_element" | "global_statement" => Role::Wrapper,
            "identifier" if field == "name" && parent.ends_with("argument") => Role::Member,
            "identifier" if parent == "generic_name" => Role::Member,
            "identifier" | "implicit_parameter" => Role::Name,
            "string_literal" | "verbatim_string_literal" | "raw_string_literal" | "interpolated_string_expression" => {
                Role::Text
            }
            "string_content" => Role::Text,
            _ if kind.ends_with("_literal") => Role::Literal,
            "block" | "declaration_list" => Role::Block,
            "initializer_expression" | "collection_expression" => Role::List,
            "invocation_expression" => Role::Call,
            "argument_list" | "attribute_argument_list" => Role::Arguments,
            "member_access_expression" | "qualified_name" | "generic_name" => Role::Access,
            "element_access_expression" => Role::Index,
            "binary_expression" => Role::Operation,
            "method_declaration" | "constructor_declaration" | "lambda_expression" | "local_function_statement" => {
                Role::Function
            }
            "parameter_list" => Role::Parameters,
            "for_statement" | "foreach_statement" | "while_statement" | "do_statement" => Role::Loop,
            "if_statement" | "try_statement" | "switch_statement" => Role::Branch,
            "return_statement" | "break_statement" | "continue_statement" | "goto_statement" => Role::Jump,
            "assignment_expression" => Role::Assignment,
            "variable_declarator" => Role::Declaration,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "arrow_expression_clause" => {
                node.role = Role::Block;
                node.children.retain(|child| child.role != Role::Token);
            }
            "postfix_unary_expression" if node.children.last().is_some_and(|last| last.is_token("!")) => {
                *node = Node { field: node.field, ..node.children.swap_remove(0) };
            }
            // `new A { B = 1 }` gives no variable a value.
            "initializer_expression" => {
                for field in node.children.iter_mut().filter(|child| child.role == Role::Assignment) {
                    field.role = Role::Other;
                    field.children[0] = field.children[0].leaf(Role::Member, field.children[0].spelling());
                    field.seal();
                }
            }
            "block" | "declaration_list" | "compilation_unit" | "file_scoped_namespace_declaration" => {
                gather_conditionals(node)
            }
            "implicit_array_creation_expression" if !node.children.is_empty() => {
                let list = node.children.swap_remove(node.children.len() - 1);
                *node = Node { kind: "collection_expression", field: node.field, span: node.span.clone(), ..list };
            }
            "yield_statement" if node.mentions("break") => node.role = Role::Jump,
            "invocation_expression" => {
                let operands = match node.path().as_str() {
                    "Assert.Fail" => 0,
                    "Assert.True" | "Assert.False" | "Assert.IsTrue" | "Assert.IsFalse" => 1,
                    "Assert.AreEqual" | "Assert.That" => 2,
                    _ => return,
                };
                node.edit_arguments(|arguments| {
                    if arguments.get(operands).is_some_and(|message| message.role == Role::Text) {
                        arguments.truncate(operands);
                    }
                });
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
            "throw_statement" if node.mentions("SkipException") => Some(Effect::Skip),
            "throw_statement" => Some(Effect::Throw),
            "string_literal"
                if ["xunit", "nunit", "testhost"].iter().any(|name| node.text.to_lowercase().starts_with(name)) =>
            {
                Some(Effect::DetectRunner)
            }
            "invocation_expression" => match name {
                "Exit" if matches!(node.arguments(), [code] if code.text == "0") => Some(Effect::Exit),
                "Ignore" | "Inconclusive" | "Pass" | "Skip" | "SkipWhen" | "SkipUnless"
                    if path.starts_with("Assert.") =>
                {
                    Some(Effect::Skip)
                }
                _ if ["Skip", "Assume"].contains(&names::first(path)) => Some(Effect::Skip),
                "Fail" => Some(Effect::Fail),
                "WriteLine" => Some(Effect::Print),
                "Clear" | "Remove" | "RemoveAt" | "RemoveAll" => Some(Effect::Shrink),
                _ if path.split('.').any(is_assertion) => Some(Effect::Assert),
                _ => None,
            },
            _ => None,
        }
    }

    fn items(&self, node: &Node, _group: &Item, _path: &str) -> Vec<Item> {
        let name = node.text_of("name");
        match node.kind {
            "using_directive" => {
                let source = node.children.last().map(Node::path).unwrap_or_default();
                vec![Item::import(Some(name).filter(|alias| !alias.is_empty()), source, node)]
            }
            "namespace_declaration" => vec![Item::function(Kind::Group, "", node, node)],
            "file_scoped_namespace_declaration" => {
                let members = node.children.iter().filter(|child| child.role != Role::Token && child.field != "name");
                vec![Item::with_body(
                    Kind::Group,
                    "",
                    node,
                    Some(&node.holding(Role::Block, members.cloned().collect())),
                )]
            }
            "class_declaration" => {
                let mut item = Item::function(Kind::Group, name, node, node).bound().marked(marks(node));
                if !has_modifier(node, "public") || has_modifier(node, "abstract") {
                    item.marks.push(Mark::hidden(node, "its class is abstract or not public"));
                }
                vec![item]
            }
            "method_declaration" => vec![method(node)],
            "constructor_declaration" => vec![Item::function(Kind::Hook, "constructor", node, node)],
            "field_declaration" => {
                let declarators = node.walk_into(|part| part.role != Role::Declaration);
                declarators.filter(|part| part.role == Role::Declaration).map(Item::statement).collect()
            }
            "property_declaration" => {
                let value = node.child("value").or_else(|| node.child("accessors"));
                vec![Item::with_body(Kind::Variable, name, node, value).bound()]
            }
            CONDITIONAL => vec![
                Item::with_body(Kind::Group, "", node, node.children.last())
                    .marked([MarkKind::Skip.on(&node.children[0])]),
            ],
            _ if name.is_empty() => vec![Item::statement(node)],
            _ => vec![Item::new(Kind::Helper, name, node).bound()],
        }
    }

    fn file_marks(&self, _path: &str, _tree: &Tree) -> Vec<Mark> {
        Vec::new()
    }

    fn is_well_known(&self, source: &str) -> bool {
        ["System", "Microsoft", "Xunit", "NUnit", "FluentAssertions", "Shouldly", "Moq"].contains(&names::first(source))
    }

    /// A class of the project's own wins over one that `using` brings in.
    fn reaches_other_files(&self, item: &Item, groups: &[&Item], _read: &dyn Fn(&str) -> String) -> Option<String> {
        let is_nested = groups.iter().any(|group| !group.name.is_empty());
        let name = item.binds.first().filter(|name| ASSERTION_CLASSES.contains(&name.as_str()) && !is_nested)?;
        (item.kind == Kind::Group).then(|| format!("it redefines `{name}`"))
    }

    fn is_program(&self, path: &str, tree: &Tree) -> bool {
        path.ends_with("Program.cs")
            || tree.root.walk().any(|node| node.role == Role::Function && node.text_of("name") == "Main")
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let is_restored = tree.comments.iter().any(|comment| comment.text.contains("warning restore"));
        let suppression = |comment: &Comment| {
            let rules = comment.text.split_once("pragma warning disable")?.1.split("//").next()?;
            Some(Suppression {
                tools: &["dotnet"],
                extent: if is_restored { Extent::Local } else { Extent::File },
                rules: if rules.trim().is_empty() { Rules::All } else { Rules::Named },
                text: comment.text.trim().to_owned(),
                line: comment.line,
            })
        };
        tree.comments.iter().filter_map(suppression).collect()
    }
}

/// The grammar leaves `#if` and `#endif` beside the code between them. This puts that code inside.
fn gather_conditionals(block: &mut Node) {
    // Each open directive, with the statements that came before it.
    let mut open: Vec<(Node, Vec<Node>)> = Vec::new();
    let mut statements = Vec::new();
    for node in std::mem::take(&mut block.children) {
        if node.is_token("#") {
            continue;
        }
        let closes = ["preproc_endif", "preproc_else", "preproc_elif"].contains(&node.kind);
        if closes && let Some((directive, before)) = open.pop() {
            statements = governed(directive, statements, before);
        }
        if ["preproc_if", "preproc_else", "preproc_elif"].contains(&node.kind) && open.len() < MAX_NESTED_CONDITIONS {
            open.push((node, std::mem::take(&mut statements)));
        } else if !closes {
            statements.push(node);
        }
    }
    while let Some((directive, before)) = open.pop() {
        statements = governed(directive, statements, before);
    }
    block.children = statements;
}

/// Adds to `before` one node for a directive and the statements under it.
fn governed(directive: Node, statements: Vec<Node>, mut before: Vec<Node>) -> Vec<Node> {
    let block = directive.holding(Role::Block, statements);
    let mut conditional = directive.holding(Role::Branch, vec![directive.clone(), block]);
    conditional.kind = CONDITIONAL;
    before.push(conditional.sealed());
    before
}

fn is_assertion(name: &str) -> bool {
    ASSERTION_CLASSES.contains(&name)
        || ["Assert", "Should", "Verify", "Received"].iter().any(|word| names::begins_with(name, word))
}

fn attributes(node: &Node) -> impl Iterator<Item = (String, &Node)> {
    let lists = node.children.iter().filter(|child| child.kind == "attribute_list");
    lists.flat_map(|list| &list.children).filter_map(|attribute| {
        Some((names::last(&attribute.child("name")?.path()).trim_end_matches("Attribute").to_owned(), attribute))
    })
}

fn has_modifier(node: &Node, word: &str) -> bool {
    node.children.iter().any(|child| child.kind == "modifier" && child.mentions(word))
}

fn marks(node: &Node) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (name, attribute) in attributes(node) {
        match name.as_str() {
            "Ignore" | "Explicit" => marks.push(MarkKind::Skip.on(&attribute.leaf(Role::Token, &name))),
            "Platform" | "Conditional" => marks.push(MarkKind::Skip.on(attribute)),
            "ExpectedException" => marks.push(MarkKind::Meaning.on(attribute)),
            "InlineData" | "TestCase" | "DataRow" => marks.push(MarkKind::Case.on(attribute)),
            "MemberData" | "ClassData" | "TestCaseSource" | "DynamicData" => marks.push(MarkKind::Rows.on(attribute)),
            _ => {
                let options = attribute.arguments().iter().filter_map(|option| option.child("name"));
                marks.extend(
                    options
                        .filter(|key| key.text.starts_with("Skip") || key.text == "Explicit")
                        .map(|key| MarkKind::Skip.on(key)),
                );
            }
        }
    }
    marks
}

fn method(node: &Node) -> Item {
    let name = node.text_of("name");
    let names: Vec<String> = attributes(node).map(|(name, _)| name).collect();
    let marks_test =
        |name: &String| TEST_ATTRIBUTES.contains(&name.as_str()) || name.ends_with("Fact") || name.ends_with("Theory");
    let marks_hook = |name: &String| {
        ["SetUp", "TearDown", "Initialize", "Cleanup", "Initializer"].iter().any(|end| name.ends_with(end))
    };
    if names.iter().any(marks_test) {
        return Item::function(Kind::Test, name, node, node).marked(marks(node));
    }
    let is_hook = names.iter().any(marks_hook) || ["Dispose", "DisposeAsync", "InitializeAsync"].contains(&name);
    Item::function(if is_hook { Kind::Hook } else { Kind::Helper }, name, node, node).bound().marked(marks(node))
}
