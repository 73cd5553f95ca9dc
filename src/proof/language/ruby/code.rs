//! How Ruby and its tests are written: minitest, test-unit and RSpec.

mod items;

use std::sync::LazyLock;

use crate::base::text::file_name;
use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{self, Directive, Extent, Suppression};
use crate::proof::code::{Code, Effect, Item, Kind, Mark, Node, Role, Scoping, Tree, names};

const DIRECTIVES: &[Directive] =
    &[("rubocop:disable", Extent::Local, &["rubocop"]), ("rubocop:todo", Extent::Local, &["rubocop"])];
/// What every test inherits from, or mixes in.
const SHARED_CLASSES: [&str; 7] = ["Minitest", "MiniTest", "Test", "RSpec", "Object", "Kernel", "ActiveSupport"];
const BUILT_IN_ASSERTIONS: &str = "assert assert_equal assert_nil assert_raises assert_raise assert_match assert_includes \
    assert_empty assert_in_delta assert_same assert_predicate refute refute_equal refute_nil flunk must_equal expect eq \
    eql to not_to should matches? handle_matcher passed? run";

pub struct Source;

impl Code for Source {
    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_ruby::LANGUAGE.into());
        &GRAMMAR
    }

    fn role(&self, kind: &str, _field: &str, parent: &str) -> Role {
        match kind {
            "comment" => Role::Comment,
            "empty_statement" | "heredoc_end" => Role::Ignored,
            "parenthesized_statements" => Role::Wrapper,
            "identifier" | "constant" | "instance_variable" | "class_variable" | "global_variable" | "self" => {
                Role::Name
            }
            "string" | "string_content" | "heredoc_content" | "bare_string" | "regex" => Role::Text,
            "integer" | "float" | "true" | "false" | "nil" | "simple_symbol" | "hash_key_symbol" => Role::Literal,
            "body_statement" | "block_body" | "then" | "do" => Role::Block,
            "else" | "ensure" if parent != "conditional" => Role::Block,
            "array" | "hash" | "string_array" | "symbol_array" => Role::List,
            "call" => Role::Call,
            "argument_list" => Role::Arguments,
            "scope_resolution" => Role::Access,
            "element_reference" => Role::Index,
            "binary" => Role::Operation,
            "method" | "singleton_method" | "block" | "do_block" | "lambda" => Role::Function,
            "method_parameters" | "block_parameters" | "lambda_parameters" => Role::Parameters,
            "for" | "while" | "until" | "while_modifier" | "until_modifier" => Role::Loop,
            "if" | "unless" | "if_modifier" | "unless_modifier" | "case" | "rescue_modifier" => Role::Branch,
            "return" | "break" | "next" => Role::Jump,
            "assignment" | "operator_assignment" => Role::Assignment,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "do_block" | "block" => node.children.retain(|child| child.role != Role::Token),
            "string_array" => {
                node.kind = "array";
                node.children.retain(|child| child.role != Role::Token);
            }
            // `a: 1` and `:a => 1` are one.
            "pair" => {
                node.children.retain(|child| child.role != Role::Token);
                if let Some(key) = node.children.first_mut().filter(|key| key.kind.ends_with("symbol")) {
                    *key = key.leaf(Role::Member, key.text.trim_start_matches(':'));
                }
            }
            "heredoc_content" => node.text = node.text.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"),
            "begin" => {
                let statements = node.children.drain(..).filter(|child| child.role != Role::Token).collect();
                node.children = vec![node.holding(Role::Block, statements)];
                tidy_block(&mut node.children[0]);
            }
            // It swallows what fails in the statements before it.
            "rescue" if !node.asserts() && !node.has_effect(Effect::Throw) => node.effect = Some(Effect::Swallow),
            "if_modifier" | "unless_modifier" => {
                node.children.iter_mut().filter(|child| child.field == "body").for_each(tidy_block)
            }
            "call" => tidy_call(node),
            _ if node.role == Role::Block => tidy_block(node),
            _ => {}
        }
    }

    fn probing(&self) -> &'static Probing {
        &super::probes::PROBING
    }

    fn effect(&self, node: &Node, path: &str) -> Option<Effect> {
        if node.kind == "unary" && node.mentions("defined?") {
            return (node.mentions("RSpec") || node.mentions("Minitest")).then_some(Effect::DetectRunner);
        }
        let name = names::last(path);
        let is_success = || node.arguments().iter().all(|code| ["0", "true"].contains(&code.text.as_str()));
        match path.trim_start_matches("Kernel.").trim_start_matches("Process.") {
            "" => None,
            "exit" if is_success() => Some(Effect::Exit),
            "exit!" if is_success() && !node.arguments().is_empty() => Some(Effect::Exit),
            "skip" | "pending" | "omit" | "omit_if" | "omit_unless" | "pend" => Some(Effect::Skip),
            "flunk" => Some(Effect::Fail),
            "raise" | "fail" => Some(Effect::Throw),
            "puts" | "print" | "p" | "pp" | "warn" | "$stdout.puts" => Some(Effect::Print),
            "stub_const" | "allow.to" | "allow_any_instance_of.to" => Some(Effect::Patch),
            _ if ["stub", "stubs", "define_method", "define_singleton_method", "class_eval", "prepend"]
                .contains(&name) =>
            {
                Some(Effect::Patch)
            }
            _ if path.split('.').any(is_assertion) => Some(Effect::Assert),
            _ if ["clear", "pop", "shift", "delete", "replace", "reject!", "select!"].contains(&name) => {
                Some(Effect::Shrink)
            }
            _ => None,
        }
    }

    fn items(&self, statement: &Node, _group: &Item, _path: &str) -> Vec<Item> {
        items::read(statement)
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        let name = file_name(path);
        let is_found = ["test_", "spec_"].iter().any(|start| name.starts_with(start))
            || ["_test.rb", "_spec.rb"].iter().any(|end| name.ends_with(end));
        Vec::from_iter((!is_found).then(|| Mark::hidden(&tree.root, "its file has no test's name")))
    }

    fn scoping(&self) -> Scoping {
        Scoping::Dynamic
    }

    /// All test files are loaded into one process, where any of them can reopen a class.
    fn reaches_other_files(&self, item: &Item, groups: &[&Item], read: &dyn Fn(&str) -> String) -> Option<String> {
        if item.kind == Kind::Hook && groups.iter().all(|group| ["", "RSpec.configure"].contains(&group.name.as_str()))
        {
            let bends = item.body.has_effect(Effect::Patch) || item.body.has_effect(Effect::Skip);
            return bends.then(|| "it adds a hook that mocks or skips in every test".to_owned());
        }
        if item.kind != Kind::Helper || groups.iter().any(|group| group.binds.is_empty() && !group.name.is_empty()) {
            return None;
        }
        let classes: Vec<&str> =
            groups.iter().rev().flat_map(|group| group.name.split("::")).filter(|name| !name.is_empty()).collect();
        let is_shared = classes.first().is_none_or(|outermost| SHARED_CLASSES.contains(outermost));
        let is_assertion = is_shared && BUILT_IN_ASSERTIONS.split_whitespace().any(|name| name == item.name);
        let file: Vec<String> = classes.iter().map(|class| snake_case(class)).collect();
        let real = if is_shared { String::new() } else { read(&format!("lib/{}.rb", file.join("/"))) };
        let defines = |line: &str| {
            let name = line.trim().strip_prefix("def ").unwrap_or_default().trim_start_matches("self.");
            name.split(['(', ' ', ';']).next() == Some(&item.name)
        };
        (is_assertion || real.lines().any(defines)).then(|| format!("it redefines `{}`", item.name))
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = suppression::in_comments(tree, DIRECTIVES);
        let lines: Vec<&str> = tree.text.lines().collect();
        let last_enable = tree.comments.iter().rfind(|comment| comment.text.contains("rubocop:enable"));
        for one in &mut found {
            let stands_alone = lines.get(one.line - 1).is_some_and(|line| line.trim_start().starts_with('#'));
            if stands_alone && last_enable.is_none_or(|enable| enable.line < one.line) {
                one.extent = Extent::File;
            }
        }
        found
    }
}

fn is_assertion(name: &str) -> bool {
    ["assert", "refute", "expect", "expects", "is_expected", "should", "must", "wont"]
        .iter()
        .any(|word| names::begins_with(name, word))
}

fn snake_case(class: &str) -> String {
    let mut name = String::new();
    let mut follows_lower = false;
    for letter in class.chars() {
        if letter.is_uppercase() && follows_lower {
            name.push('_');
        }
        follows_lower = letter.is_lowercase();
        name.extend(letter.to_lowercase());
    }
    name
}

fn tidy_call(call: &mut Node) {
    call.children.retain(|child| child.role != Role::Arguments || !child.children.is_empty());
    let operands = match call.path().as_str() {
        "flunk" => 0,
        "assert" | "refute" | "assert_nil" => 1,
        "assert_equal" | "refute_equal" | "assert_match" | "assert_includes" => 2,
        _ => return,
    };
    call.edit_arguments(|arguments| {
        if arguments.get(operands).is_some_and(|message| message.role == Role::Text) {
            arguments.truncate(operands);
        }
    });
}

/// Puts a here-document inside the statement that opened it, and makes a call of a word that stands alone.
fn tidy_block(block: &mut Node) {
    for mut statement in std::mem::take(&mut block.children) {
        if statement.role == Role::Name
            && ["skip", "pending", "omit", "exit", "flunk"].contains(&statement.text.as_str())
        {
            statement = statement.holding(Role::Call, vec![statement.clone()]);
            statement.effect = Source.effect(&statement, &statement.path());
        }
        match block.children.last_mut() {
            Some(opener) if statement.kind == "heredoc_body" => {
                opener.span.end = statement.span.end;
                opener.children.push(statement);
                opener.seal();
            }
            _ => block.children.push(statement),
        }
    }
    block.seal();
}
