//! How shell scripts and their tests are written: plain scripts, Bats and shUnit2.

use std::sync::LazyLock;

use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{self, Directive, Extent, Suppression};
use crate::proof::code::{Code, Effect, Item, Kind, Mark, Node, Role, Scoping, Tree, names};
use crate::proof::file_names::extension;

const DIRECTIVES: &[Directive] = &[("shellcheckdisable", Extent::Local, &["shellcheck"])];
/// Begins the name of the function that stands for a Bats test. Its title follows, in hexadecimal.
const BATS_TEST: &str = "bats_test_";
const HOOKS: [&str; 8] =
    ["setup", "teardown", "setup_file", "teardown_file", "setUp", "tearDown", "oneTimeSetUp", "oneTimeTearDown"];

pub struct Source;

impl Code for Source {
    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_bash::LANGUAGE.into());
        &GRAMMAR
    }

    /// Makes a function of each `@test`, as Bats does.
    fn prepare(&self, text: String) -> String {
        if !text.contains("@test") {
            return text;
        }
        let as_function = |line: &str| {
            let declared = line.trim_start().strip_prefix("@test ")?.trim_start();
            let closing_quote = ["\" {", "' {"].iter().filter_map(|end| declared.find(end)).min();
            let (title, rest) =
                declared.split_at(closing_quote.map(|quote| quote + 1).or_else(|| declared.find(" {"))?);
            Some(format!("{BATS_TEST}{}(){rest}\n", hex::encode(title.trim_matches(['"', '\'']))))
        };
        text.lines().map(|line| as_function(line).unwrap_or_else(|| format!("{line}\n"))).collect()
    }

    /// The grammar cannot read a here-string after another redirection.
    fn disguise(&self, text: &str) -> Option<String> {
        text.contains("<<<").then(|| text.replace("<<<", "<  "))
    }

    fn role(&self, kind: &str, _field: &str, parent: &str) -> Role {
        match kind {
            "comment" => Role::Comment,
            "command_name" => Role::Wrapper,
            "word" if ["command_name", "function_definition"].contains(&parent) => Role::Name,
            "variable_name" | "special_variable_name" => Role::Name,
            "word" | "number" | "string" | "raw_string" | "string_content" | "heredoc_body" | "heredoc_content" => {
                Role::Text
            }
            "compound_statement" | "do_group" => Role::Block,
            "array" => Role::List,
            "command" => Role::Call,
            "subscript" => Role::Index,
            "function_definition" => Role::Function,
            "for_statement" | "c_style_for_statement" | "while_statement" => Role::Loop,
            "if_statement" | "case_statement" => Role::Branch,
            "variable_assignment" if parent == "command" => Role::Other,
            "variable_assignment" if parent == "declaration_command" => Role::Declaration,
            "variable_assignment" => Role::Assignment,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "command" => {
                let (arguments, rest) = node.children.drain(..).partition(|child| child.field == "argument");
                node.children = rest;
                let arguments = if node.text_of("name") == "set" { only_errexit(arguments) } else { arguments };
                node.children.push(node.holding(Role::Arguments, arguments));
                // `return 1` fails a test, so it hides nothing.
                let is_success = node.arguments().iter().all(|code| code.text == "0");
                if ["continue", "break"].contains(&node.text_of("name"))
                    || (node.text_of("name") == "return" && is_success)
                {
                    node.role = Role::Jump;
                    node.kind = if node.text_of("name") == "return" { "return" } else { "break" };
                }
            }
            "expansion" if node.children.len() == 2 => {
                node.kind = "simple_expansion";
                node.children[0] = node.children[0].leaf(Role::Token, "$");
            }
            "simple_expansion" if node.children.len() == 2 => {
                node.children[0] = node.children[0].leaf(Role::Token, "$")
            }
            "variable_assignment" => {
                node.children.retain(|child| child.role != Role::Text || !child.spelling().is_empty())
            }
            "function_definition" => node.children.retain(|child| child.role != Role::Token),
            "for_statement" => {
                let (values, rest) = node.children.drain(..).partition(|child| child.field == "value");
                node.children = rest;
                node.children.insert(0, Node { field: "value", ..node.holding(Role::List, values) });
            }
            "if_statement" | "elif_clause" | "else_clause" => gather_statements(node),
            _ => {}
        }
    }

    fn probing(&self) -> &'static Probing {
        &super::probes::PROBING
    }

    fn effect(&self, node: &Node, path: &str) -> Option<Effect> {
        let first = node.arguments().first().map_or("", |argument| &argument.text);
        match (node.kind, path) {
            ("test_command" | "negated_command", _) => Some(Effect::Assert),
            ("variable_name", _) if node.text.starts_with("BATS_") => Some(Effect::DetectRunner),
            (_, "") => None,
            (_, "exit") if node.arguments().iter().all(|code| code.text == "0") => Some(Effect::Exit),
            (_, "exit" | "return" | "false" | "fail" | "flunk") => Some(Effect::Fail),
            (_, "test" | "grep" | "diff" | "cmp") => Some(Effect::Assert),
            (_, "skip" | "startSkipping") => Some(Effect::Skip),
            (_, "set") if first.starts_with('+') && (first.contains('e') || node.mentions("errexit")) => {
                Some(Effect::Swallow)
            }
            (_, "trap") if first.contains("exit 0") => Some(Effect::Exit),
            (_, "alias" | "stub") => Some(Effect::Patch),
            _ if names::sounds_like_assertion(path) => Some(Effect::Assert),
            _ => None,
        }
    }

    fn items(&self, node: &Node, _group: &Item, _path: &str) -> Vec<Item> {
        if [".", "source", "load", "bats_load_library"].contains(&node.text_of("name")) && node.role == Role::Call {
            return vec![Item::import(None, node.arguments().first().map(Node::spelling).unwrap_or_default(), node)];
        }
        if node.kind != "function_definition" {
            return vec![Item::statement(node)];
        }
        let name = node.text_of("name");
        if let Some(title) = name.strip_prefix(BATS_TEST).and_then(|title| hex::decode(title).ok()) {
            return vec![Item::function(Kind::Test, String::from_utf8_lossy(&title), node, node)];
        }
        let kind = match name {
            _ if HOOKS.contains(&name) => Kind::Hook,
            _ if name != "test" && names::begins_with(name, "test") => Kind::Test,
            _ => Kind::Helper,
        };
        vec![Item::function(kind, name, node, node).bound()]
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        Vec::from_iter(
            (extension(path) != "bats").then(|| Mark::hidden(&tree.root, "its file's name does not end in `.bats`")),
        )
    }

    fn scoping(&self) -> Scoping {
        Scoping::Global
    }

    /// A library defines functions, and calls none of them.
    fn is_program(&self, _path: &str, tree: &Tree) -> bool {
        let statements = &tree.root.children;
        let (functions, rest): (Vec<&Node>, Vec<&Node>) =
            statements.iter().partition(|node| node.role == Role::Function);
        let only_prepares = |node: &&Node| {
            let mut commands = node.walk().filter(|part| part.role == Role::Call).map(Node::path);
            node.role == Role::Assignment
                || node.kind == "declaration_command"
                || commands
                    .all(|name| [".", "source", "set", "shopt", "exit", "return", "true"].contains(&name.as_str()))
        };
        functions.is_empty() || !rest.iter().all(only_prepares)
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = suppression::in_comments(tree, DIRECTIVES);
        let first_command = tree.root.children.first().map_or(usize::MAX, |node| node.line);
        for above_all in found.iter_mut().filter(|one| one.line < first_command) {
            above_all.extent = Extent::File;
        }
        found
    }
}

/// The options of a `set -e` as just that, so that a script may become stricter.
fn only_errexit(arguments: Vec<Node>) -> Vec<Node> {
    let has_errexit = |word: &Node| word.text == "errexit" || (word.text.starts_with('-') && word.text.contains('e'));
    let only_sets = arguments.iter().all(|word| !word.text.starts_with('+') && word.text != "--");
    match arguments.iter().find(|word| has_errexit(word)) {
        Some(word) if only_sets => vec![word.leaf(Role::Text, "-e")],
        _ => arguments,
    }
}

/// The grammar leaves what follows `then` or `else` without a block.
fn gather_statements(node: &mut Node) {
    let Some(opening) = node.children.iter().position(|child| child.is_token("then") || child.is_token("else")) else {
        return;
    };
    let is_clause = |child: &Node| child.kind.ends_with("_clause") || child.is_token("fi");
    let (clauses, statements): (Vec<Node>, Vec<Node>) = node.children.drain(opening + 1..).partition(is_clause);
    node.children.push(node.holding(Role::Block, statements));
    node.children.extend(clauses);
}
