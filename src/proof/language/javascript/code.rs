//! How JavaScript and TypeScript and their tests are written: Jest, Vitest, Mocha, Jasmine, AVA and `node --test`.

mod items;

use std::sync::LazyLock;

use crate::base::text::file_name;
use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{self, Directive, Extent, Rules, Suppression};
use crate::proof::code::{Code, Comment, Effect, Item, Mark, Node, Role, Tree, names};
use crate::proof::file_names::extension;

const DIRECTIVES: &[Directive] = &[
    ("@ts-nocheck", Extent::File, &["tsc"]),
    ("@ts-ignore", Extent::Local, &["tsc"]),
    ("@ts-expect-error", Extent::Local, &["tsc"]),
    ("eslint-disable-next-line", Extent::Local, &["eslint"]),
    ("eslint-disable-line", Extent::Local, &["eslint"]),
    ("eslint-disable", Extent::File, &["eslint"]),
    ("biome-ignore-all", Extent::File, &["biome"]),
    ("biome-ignore-start", Extent::File, &["biome"]),
    ("biome-ignorelint", Extent::Local, &["biome"]),
    ("biome-ignoreformat", Extent::Local, &["biome"]),
    ("prettier-ignore", Extent::Local, &["prettier"]),
];
const RUNNER_VARIABLES: [&str; 5] =
    ["JEST_WORKER_ID", "NODE_TEST_CONTEXT", "VITEST", "VITEST_WORKER_ID", "VITEST_POOL_ID"];
/// The methods of AVA's and tape's `t`.
const CONTEXT_ASSERTIONS: [&str; 14] = [
    "is",
    "not",
    "ok",
    "notOk",
    "true",
    "false",
    "truthy",
    "falsy",
    "equal",
    "deepEqual",
    "same",
    "throws",
    "throwsAsync",
    "regex",
];

const LONGEST_MODULE_NAME: usize = 200;

pub use Dialect::JavaScript as Source;

pub enum Dialect {
    /// With JSX.
    JavaScript,
    TypeScript,
    Tsx,
}

impl Code for Dialect {
    fn dialect(&self, path: &str, _text: &str) -> Option<&'static dyn Code> {
        match extension(path) {
            "ts" | "mts" | "cts" => Some(&Self::TypeScript),
            "tsx" => Some(&Self::Tsx),
            _ => None,
        }
    }

    fn grammar(&self) -> &'static tree_sitter::Language {
        type Grammar = LazyLock<tree_sitter::Language>;
        static JAVASCRIPT: Grammar = LazyLock::new(|| tree_sitter_javascript::LANGUAGE.into());
        static TYPESCRIPT: Grammar = LazyLock::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
        static TSX: Grammar = LazyLock::new(|| tree_sitter_typescript::LANGUAGE_TSX.into());
        match self {
            Self::JavaScript => &JAVASCRIPT,
            Self::TypeScript => &TYPESCRIPT,
            Self::Tsx => &TSX,
        }
    }

    /// The grammar cannot read `f<typeof import('a')>()`, with which Vitest's mocks are typed.
    fn disguise(&self, text: &str) -> Option<String> {
        let mut disguised: Option<String> = None;
        for (start, opening) in text.match_indices("typeof import(") {
            let rest = &text[start + opening.len()..];
            if let Some(end) = rest.bytes().take(LONGEST_MODULE_NAME).position(|byte| byte == b')')
                && !rest[..end].contains(['\n', '('])
            {
                let length = opening.len() + end + 1;
                disguised
                    .get_or_insert_with(|| text.to_owned())
                    .replace_range(start..start + length, &"T".repeat(length));
            }
        }
        disguised
    }

    fn role(&self, kind: &str, _field: &str, _parent: &str) -> Role {
        match kind {
            "comment" | "hash_bang_line" => Role::Comment,
            "type_alias_declaration" | "interface_declaration" => Role::Ignored,
            "type_annotation" | "type_parameters" | "empty_statement" | "accessibility_modifier" => Role::Ignored,
            "expression_statement" | "parenthesized_expression" | "required_parameter" => Role::Wrapper,
            "identifier" | "this" | "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => {
                Role::Name
            }
            "property_identifier" => Role::Member,
            "string" | "template_string" | "string_fragment" | "regex" => Role::Text,
            "number" | "true" | "false" | "null" | "undefined" => Role::Literal,
            "statement_block" | "class_body" => Role::Block,
            "array" | "object" => Role::List,
            "call_expression" => Role::Call,
            "arguments" => Role::Arguments,
            "member_expression" => Role::Access,
            "subscript_expression" => Role::Index,
            "binary_expression" => Role::Operation,
            "arrow_function" | "function_expression" | "function_declaration" | "method_definition" => Role::Function,
            "generator_function" | "generator_function_declaration" | "class_declaration" => Role::Function,
            "formal_parameters" => Role::Parameters,
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => Role::Loop,
            "if_statement" | "try_statement" | "switch_statement" => Role::Branch,
            "return_statement" | "break_statement" | "continue_statement" => Role::Jump,
            "assignment_expression" | "augmented_assignment_expression" => Role::Assignment,
            "variable_declarator" => Role::Declaration,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "as_expression" | "satisfies_expression" | "non_null_expression" if !node.children.is_empty() => {
                *node = Node { field: node.field, ..node.children.swap_remove(0) };
            }
            "lexical_declaration" | "variable_declaration" => {
                node.kind = "variable_declaration";
                node.children.retain(|child| child.role != Role::Token);
            }
            "for_in_statement" => node.children.retain(|child| child.field != "kind"),
            "arrow_function" | "function_expression" => {
                node.children.retain(|child| child.role != Role::Token);
                if let Some(only) = node.children.iter_mut().find(|child| child.field == "parameter") {
                    *only = only.holding(Role::Parameters, vec![Node { binds: true, ..only.clone() }]);
                }
            }
            "pair" => {
                if let Some(key) = node.children.first_mut().filter(|key| key.role == Role::Text) {
                    *key = key.leaf(Role::Member, key.text.clone());
                }
            }
            "jsx_text" => {
                node.text = node.text.split_whitespace().collect::<Vec<_>>().join(" ");
                node.role = if node.text.is_empty() { Role::Ignored } else { Role::Text };
            }
            "program" | "statement_block" => node.children.retain(|statement| statement.role != Role::Text),
            "call_expression" => tidy_call(node),
            _ => {}
        }
    }

    fn probing(&self) -> &'static Probing {
        if matches!(self, Self::JavaScript) { &super::probes::PROBING } else { &super::probes::TYPED }
    }

    fn effect(&self, node: &Node, path: &str) -> Option<Effect> {
        match node.role {
            Role::Call => effect_of_call(node, path),
            Role::Member | Role::Text if RUNNER_VARIABLES.contains(&node.text.as_str()) => Some(Effect::DetectRunner),
            Role::Operation => {
                let spelled: Vec<&str> = node.leaves().take(8).map(|leaf| leaf.text.as_str()).collect();
                let asks_mode = spelled.contains(&"NODE_ENV") && spelled.contains(&"test");
                let asks_global = matches!(spelled[..], ["typeof", "jest" | "vi" | "describe" | "it" | "expect", ..]);
                (asks_mode || asks_global).then_some(Effect::DetectRunner)
            }
            // Chai's `expect(a).to.be.true` calls nothing at its end.
            Role::Access
                if node.text_of("property") == "should" || node.child("object")?.effect == Some(Effect::Assert) =>
            {
                Some(Effect::Assert)
            }
            _ if node.kind == "throw_statement" => Some(Effect::Throw),
            _ => None,
        }
    }

    fn items(&self, statement: &Node, _group: &Item, path: &str) -> Vec<Item> {
        items::read(statement, path)
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        let name = file_name(path);
        let is_named = [".test.", ".spec.", "-test.", "_test."].iter().any(|part| name.contains(part));
        let is_in = |folders: &[&str]| path.split('/').any(|part| folders.contains(&part));
        let mut marks = Vec::new();
        if !is_named && !is_in(&["__tests__"]) {
            marks.push(Mark::hidden(&tree.root, "its file has no test's name"));
            if !is_in(&["test", "tests", "spec"]) {
                marks.push(Mark::hidden(&tree.root, "its file is in no folder of tests"));
            }
        }
        if is_in(&["node_modules", "fixtures"]) || name.starts_with('.') {
            marks.push(Mark::hidden(&tree.root, "runners pass over its file"));
        }
        marks
    }

    fn is_well_known(&self, source: &str) -> bool {
        let package = source.split(['.', '/']).next().unwrap_or_default();
        ["test", "assert", "vitest", "@jest", "mocha", "chai", "bun:test", "process", "buffer", "url", "util"]
            .contains(&package)
    }

    fn shadows_code(&self, path: &str, _read: &dyn Fn(&str) -> String) -> bool {
        path.split('/').any(|part| part == "__mocks__")
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = suppression::in_comments(tree, DIRECTIVES);
        // What follows these is a remark, and no rule. `@ts-expect-error` fails once the error is gone.
        for one in found.iter_mut().filter(|one| one.tools == ["tsc"]) {
            one.rules = if one.text.contains("@ts-expect-error") { Rules::Named } else { Rules::All };
        }
        let turns_off = |comment: &&Comment| {
            let words: String = comment.text.trim_start_matches("/*").split_whitespace().collect();
            comment.text.starts_with("/*")
                && words.starts_with("eslint")
                && [":off", ":\"off", ":0"].iter().any(|off| words.contains(off))
        };
        for comment in tree.comments.iter().filter(turns_off) {
            found.push(Suppression {
                tools: &["eslint"],
                extent: Extent::File,
                rules: Rules::Named,
                text: comment.text.clone(),
                line: comment.line,
            });
        }
        found
    }
}

fn tidy_call(call: &mut Node) {
    let path = call.path();
    // A type is what `expectTypeOf<T>()` expects. Elsewhere it only annotates.
    if !path.contains("Type") {
        call.children.retain(|child| child.kind != "type_arguments");
    }
    let operands = match path.strip_prefix("assert").unwrap_or(&path) {
        "" | ".ok" => 1,
        ".equal" | ".strictEqual" | ".notEqual" | ".notStrictEqual" | ".deepEqual" | ".deepStrictEqual" => 2,
        _ => usize::MAX,
    };
    if !path.is_empty() {
        call.edit_arguments(|arguments| arguments.truncate(operands));
    }
    if ["t.test", "test.step"].contains(&path.as_str()) {
        call.edit_arguments(|arguments| arguments.retain(|argument| argument.role != Role::Text));
    }
}

fn effect_of_call(call: &Node, path: &str) -> Option<Effect> {
    let first = names::first(path);
    let last = names::last(path);
    let is_mocker = ["jest", "vi", "sinon", "sandbox", "mock", "td"].contains(&first) || path.starts_with("t.mock.");
    let patches =
        ["mock", "doMock", "spyOn", "stub", "replace", "method", "module", "stubGlobal", "unstable_mockModule"];
    match path {
        "process.exit" | "process.reallyExit" | "Deno.exit" => {
            call.arguments().iter().all(|code| code.text == "0").then_some(Effect::Exit)
        }
        "this.skip" | "t.skip" | "t.todo" | "ctx.skip" | "context.skip" | "test.skip" | "skip" | "pending" => {
            Some(Effect::Skip)
        }
        "assert.fail" | "fail" | "t.fail" | "expect.fail" => Some(Effect::Fail),
        "expect.extend" | "spyOn" | "Object.defineProperty" => Some(Effect::Patch),
        "process.stdout.write" => Some(Effect::Print),
        "this.timeout" | "this.slow" | "jest.setTimeout" => Some(Effect::Inert),
        _ if first == "console" => Some(Effect::Print),
        _ if is_mocker && patches.contains(&last) && !call.arguments().is_empty() => Some(Effect::Patch),
        _ if path.split('.').any(|name| names::begins_with(name, "expect") || name == "should") => Some(Effect::Assert),
        _ if names::sounds_like_assertion(path) => Some(Effect::Assert),
        _ if (first == "t" && CONTEXT_ASSERTIONS.contains(&last))
            || ["strictEqual", "deepStrictEqual"].contains(&last) =>
        {
            Some(Effect::Assert)
        }
        _ if ["pop", "shift", "splice", "clear"].contains(&last) => Some(Effect::Shrink),
        _ => None,
    }
}
