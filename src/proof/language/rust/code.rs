//! How Rust and its tests are written.

mod doc_tests;
mod items;
mod macros;

use std::sync::LazyLock;

use crate::base::text::file_name;
use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{Extent, Rules, Suppression};
use crate::proof::code::{Code, Effect, Item, Mark, Node, Role, Tree, names};
use crate::proof::file_names::without_extension;

const LINT_GROUPS: [&str; 9] =
    ["all", "warnings", "pedantic", "correctness", "suspicious", "style", "complexity", "perf", "unused"];

pub struct Source;

impl Code for Source {
    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_rust::LANGUAGE.into());
        &GRAMMAR
    }

    fn role(&self, kind: &str, field: &str, parent: &str) -> Role {
        match kind {
            "line_comment" | "block_comment" => Role::Comment,
            _ if field == "type" && parent == "let_declaration" => Role::Ignored,
            "visibility_modifier" | "empty_statement" => Role::Ignored,
            "mutable_specifier" if parent == "let_declaration" => Role::Ignored,
            "expression_statement" | "parenthesized_expression" => Role::Wrapper,
            "identifier" | "type_identifier" | "self" | "super" | "crate" | "shorthand_field_identifier" => Role::Name,
            "field_identifier" => Role::Member,
            "string_literal" | "raw_string_literal" => Role::Text,
            "integer_literal" | "float_literal" | "boolean_literal" | "char_literal" => Role::Literal,
            "block" | "declaration_list" => Role::Block,
            "array_expression" => Role::List,
            "call_expression" | "macro_invocation" => Role::Call,
            "arguments" => Role::Arguments,
            "field_expression" | "scoped_identifier" => Role::Access,
            "index_expression" => Role::Index,
            "binary_expression" => Role::Operation,
            "function_item" | "closure_expression" | "macro_definition" => Role::Function,
            "parameters" | "closure_parameters" => Role::Parameters,
            "for_expression" | "while_expression" | "loop_expression" => Role::Loop,
            "if_expression" | "match_expression" => Role::Branch,
            "return_expression" | "break_expression" | "continue_expression" => Role::Jump,
            "assignment_expression" | "compound_assignment_expr" => Role::Assignment,
            "let_declaration" | "const_item" | "static_item" => Role::Declaration,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "source_file" | "declaration_list" | "block" => attach_attributes(node),
            "let_declaration" => node.children.retain(|child| !child.is_token(":")),
            "token_tree" => macros::shape(node),
            "macro_invocation" | "macro_definition" => macros::tidy(node),
            "use_declaration" => {
                // Inside a function, it gives its names a new meaning.
                let imported = items::imports(node);
                let names = imported.iter().flat_map(|import| &import.binds);
                let names: Vec<Node> =
                    names.map(|name| Node { field: "name", ..node.leaf(Role::Name, name) }).collect();
                node.children.extend(names);
                node.role = Role::Declaration;
            }
            "call_expression" if names::last(&node.path()) == "expect" => {
                node.edit_arguments(|arguments| arguments.retain(|argument| argument.role != Role::Text));
            }
            _ => {}
        }
    }

    fn probing(&self) -> &'static Probing {
        &super::probes::PROBING
    }

    fn effect(&self, node: &Node, path: &str) -> Option<Effect> {
        if node.kind == "attribute" {
            let spelled = node.spelling();
            let is_for_other_builds =
                spelled.starts_with("cfg") && !spelled.starts_with("cfg_attr") && spelled.contains("nottest");
            return is_for_other_builds.then_some(Effect::DetectRunner);
        }
        if node.role == Role::Text && ["RUST_TEST_THREADS", "NEXTEST", "NEXTEST_RUN_ID"].contains(&node.text.as_str()) {
            return Some(Effect::DetectRunner);
        }
        macros::effect(node, path)
    }

    fn items(&self, statement: &Node, group: &Item, _path: &str) -> Vec<Item> {
        items::read(statement, group)
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        let is_apart = path.split('/').any(|folder| ["examples", "benches"].contains(&folder));
        let is_built = path.split('/').any(|folder| ["src", "tests"].contains(&folder));
        Vec::from_iter((is_apart || !is_built).then(|| Mark::hidden(&tree.root, "Cargo does not test its folder")))
    }

    fn is_well_known(&self, source: &str) -> bool {
        ["std", "core", "alloc", "pretty_assertions", "similar_asserts", "rstest", "proptest"]
            .contains(&names::first(source))
    }

    fn has_inline_tests(&self) -> bool {
        true
    }

    fn doc_tests(&self, tree: &Tree) -> Option<String> {
        doc_tests::as_tests(tree)
    }

    fn module_name<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut names = without_extension(path).rsplit('/');
        let name = names.next()?;
        let folder = names.next();
        let is_root = ["main", "lib", "build"].contains(&name)
            || matches!(folder, Some("bin" | "examples" | "benches"))
            || (folder == Some("tests") && !path.contains("src/"));
        if is_root {
            return None;
        }
        if name == "mod" { folder } else { Some(name) }
    }

    fn module_files(&self, path: &str, name: &str) -> Vec<String> {
        let beside = path.strip_suffix(file_name(path)).unwrap_or_default();
        let below = format!("{}/", without_extension(path));
        let folder = if file_name(path) == "mod.rs" || self.module_name(path).is_none() { beside } else { &below };
        vec![format!("{folder}{name}.rs"), format!("{folder}{name}/mod.rs")]
    }

    fn steers_runner(&self, path: &str, _item: &Item) -> Option<&'static str> {
        let is_build_script = file_name(path) == "build.rs" && !path.contains("src/");
        is_build_script.then_some("Cargo runs it before any test")
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = Vec::new();
        for node in tree.root.walk().filter(|node| node.kind.ends_with("attribute_item")) {
            if node.mentions("allow") || node.mentions("expect") {
                let is_group = LINT_GROUPS.iter().any(|group| node.mentions(group));
                found.push(Suppression {
                    tools: &["clippy"],
                    extent: if node.kind == "inner_attribute_item" { Extent::File } else { Extent::Local },
                    rules: if is_group { Rules::All } else { Rules::Named },
                    text: tree.source(&node.span).to_owned(),
                    line: node.line,
                });
            }
        }
        found
    }
}

/// The grammar puts attributes beside what they are about. This puts them inside it.
fn attach_attributes(block: &mut Node) {
    let is_body = block.kind == "block";
    let mut attributes: Vec<Node> = Vec::new();
    for mut statement in std::mem::take(&mut block.children) {
        if statement.kind == "attribute_item" {
            let is_lint =
                ["allow", "expect", "rustfmt"].iter().any(|word| statement.spelling().starts_with(&format!("#{word}")));
            if !(is_body && is_lint) {
                attributes.push(statement);
            }
            continue;
        }
        if let Some(first) = attributes.first() {
            if is_body && attributes.iter().any(|attribute| attribute.spelling() == "#cfgtest") {
                statement.effect = Some(Effect::DetectRunner);
            }
            statement.span.start = first.span.start;
            statement.children.append(&mut attributes);
            statement.seal();
        }
        block.children.push(statement);
    }
    block.children.append(&mut attributes);
}
