//! How Go and its tests are written.

mod labels;

use std::sync::LazyLock;

use self::labels::{TESTERS, drop_labels, drop_unused_parameters, tidy_call, unwrap_subtest};

use crate::base::text::file_name;
use crate::proof::code::probing::Probing;
use crate::proof::code::suppression::{self, Directive, Extent, Suppression};
use crate::proof::code::{Code, Effect, Item, Kind, Mark, MarkKind, Node, Role, Tree, names};

const DIRECTIVES: &[Directive] = &[
    ("nolint", Extent::Local, &["golangci-lint"]),
    ("lint:file-ignore", Extent::File, &["staticcheck", "golangci-lint"]),
    ("lint:ignore", Extent::Local, &["staticcheck", "golangci-lint"]),
];
/// A file whose name ends in one of these is built only there.
const PLATFORMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 \
    solaris wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";

pub struct Source;

impl Code for Source {
    fn grammar(&self) -> &'static tree_sitter::Language {
        static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_go::LANGUAGE.into());
        &GRAMMAR
    }

    /// An example's `// Output:` comment is its assertion, so each line of it becomes a call.
    fn prepare(&self, text: String) -> String {
        if !text.contains("func Example") {
            return text;
        }
        let mut is_in_example = false;
        let mut is_in_output = false;
        let mut written = String::new();
        for line in text.lines() {
            is_in_example = line.starts_with("func Example") || (is_in_example && !line.starts_with('}'));
            let comment = line.trim().strip_prefix("//").map(str::trim).filter(|_| is_in_example);
            let opens = |comment: &str| {
                ["output:", "unordered output:"].iter().any(|word| comment.to_lowercase().starts_with(word))
            };
            match comment {
                Some(comment) if opens(comment) => written.push_str(&format!("assertOutput({comment:?},")),
                Some(comment) if is_in_output => written.push_str(&format!("{comment:?},")),
                _ if is_in_output => written.push_str(&format!("); {line}")),
                _ => written.push_str(line),
            }
            is_in_output = comment.is_some_and(|comment| is_in_output || opens(comment));
            written.push('\n');
        }
        written
    }

    fn role(&self, kind: &str, _field: &str, _parent: &str) -> Role {
        match kind {
            "comment" => Role::Comment,
            "expression_statement" | "parenthesized_expression" | "literal_element" | "expression_list" => {
                Role::Wrapper
            }
            "statement_list" | "var_spec_list" | "import_spec_list" => Role::Splice,
            "identifier" | "type_identifier" | "package_identifier" => Role::Name,
            "field_identifier" => Role::Member,
            "interpreted_string_literal" | "raw_string_literal" => Role::Text,
            "int_literal" | "float_literal" | "rune_literal" | "true" | "false" | "nil" => Role::Literal,
            "block" | "field_declaration_list" => Role::Block,
            "literal_value" => Role::List,
            "call_expression" => Role::Call,
            "argument_list" => Role::Arguments,
            "selector_expression" | "qualified_type" => Role::Access,
            "index_expression" => Role::Index,
            "binary_expression" => Role::Operation,
            "function_declaration" | "method_declaration" | "func_literal" => Role::Function,
            "parameter_list" => Role::Parameters,
            "for_statement" => Role::Loop,
            "if_statement" | "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                Role::Branch
            }
            "return_statement" | "break_statement" | "continue_statement" | "goto_statement" => Role::Jump,
            "assignment_statement" => Role::Assignment,
            "short_var_declaration" | "var_spec" | "const_spec" | "range_clause" => Role::Declaration,
            _ => Role::Other,
        }
    }

    fn tidy(&self, node: &mut Node) {
        match node.kind {
            "call_expression" => tidy_call(node),
            "keyed_element" => {
                if let Some(key) = node.children.first_mut().filter(|key| key.role == Role::Name) {
                    *key = key.leaf(Role::Member, key.text.clone());
                }
            }
            "field_declaration" => {
                node.children.iter_mut().filter(|child| child.field == "name").for_each(|name| name.binds = true);
            }
            // `:=` and `=` differ only in which line of a test comes first.
            "short_var_declaration" | "assignment_statement" => {
                node.children.retain(|child| !child.is_token(":=") && !child.is_token("="));
                let is_copy = matches!(&node.children[..], [left, right] if left.digest == right.digest);
                if is_copy {
                    node.role = Role::Ignored;
                }
            }
            "interface_type" if node.children.len() == 1 => *node = node.leaf(Role::Name, "any"),
            "expression_case" | "default_case" | "type_case" | "communication_case" => {
                let colon = node.children.iter().position(|child| child.is_token(":")).map_or(0, |place| place + 1);
                let statements = node.children.split_off(colon);
                node.children.push(node.holding(Role::Block, statements));
            }
            "func_literal" => drop_unused_parameters(node),
            "for_statement" => unwrap_subtest(node),
            "function_declaration" => drop_labels(node),
            _ => {}
        }
    }

    fn probing(&self) -> &'static Probing {
        &super::probes::PROBING
    }

    fn effect(&self, node: &Node, path: &str) -> Option<Effect> {
        if node.role != Role::Call {
            return None;
        }
        let first = names::first(path);
        let is_tester = TESTERS.contains(&first) || path.contains(".T.");
        let is_helper = !path.contains('.') || first.contains("test");
        match names::last(path) {
            "Exit" if node.arguments().iter().all(|code| code.text == "0") => Some(Effect::Exit),
            "Goexit" => Some(Effect::Skip),
            "Testing" if first == "testing" => Some(Effect::DetectRunner),
            "Lookup" | "HasSuffix" | "HasPrefix" | "Contains"
                if node.values().any(|value| is_test_flag(&value.text)) =>
            {
                Some(Effect::DetectRunner)
            }
            "Skip" | "Skipf" | "SkipNow" if is_tester => Some(Effect::Skip),
            "Fail" if is_tester => Some(Effect::Fail),
            "Log" | "Logf" | "Helper" | "Parallel" | "ReportAllocs" if is_tester => Some(Effect::Inert),
            "Println" | "Printf" | "Print" => Some(Effect::Print),
            "panic" => Some(Effect::Throw),
            "delete" | "clear" => Some(Effect::Shrink),
            _ if ["require", "Expect"].contains(&first) || names::sounds_like_assertion(path) => Some(Effect::Assert),
            name if names::begins_with(name, "skip") && !path.contains('.') => Some(Effect::Skip),
            _ if ["monkey", "gomonkey"].contains(&first) => Some(Effect::Patch),
            // What is handed the test can fail it.
            _ if is_helper && node.arguments().first().is_some_and(|argument| argument.text == "t") => {
                Some(Effect::Check)
            }
            _ => None,
        }
    }

    fn items(&self, node: &Node, _group: &Item, _path: &str) -> Vec<Item> {
        let parts = node.children.iter().filter(|child| child.role != Role::Token);
        match node.kind {
            "package_clause" => Vec::new(),
            "import_declaration" => parts.map(import).collect(),
            "var_declaration" | "const_declaration" => parts.map(variable).collect(),
            "type_declaration" => parts.map(|one| Item::new(Kind::Helper, one.text_of("name"), one).bound()).collect(),
            "function_declaration" | "method_declaration" => vec![function(node)],
            _ => vec![Item::statement(node)],
        }
    }

    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark> {
        let mut marks = Vec::new();
        let is_passed_over = |part: &str| part.starts_with(['_', '.']) || ["testdata", "vendor"].contains(&part);
        if !path.ends_with("_test.go") || path.split('/').any(is_passed_over) {
            marks.push(Mark::hidden(&tree.root, "`go test` passes over its file"));
        }
        let words = file_name(path).trim_end_matches("_test.go").split('_').skip(1);
        let suffix = words.last().filter(|word| PLATFORMS.split_whitespace().any(|platform| platform == *word));
        marks
            .extend(suffix.map(|platform| Mark::hidden(&tree.root, &format!("its file is built only for {platform}"))));
        let mut constraints = tree.comments.iter().filter(|comment| comment.text.starts_with("//go:build"));
        let old_style = || tree.comments.iter().find(|comment| comment.text.starts_with("// +build"));
        if let Some(comment) = constraints.next().or_else(old_style) {
            let mut node = tree.root.leaf(
                Role::Token,
                comment.text.trim_start_matches("//go:build").trim_start_matches("// +build").trim(),
            );
            node.line = comment.line;
            node.span = tree.text.find(&comment.text).map_or(0..0, |start| start..start + comment.text.len());
            marks.push(MarkKind::Skip.on(&node));
        }
        marks
    }

    fn is_well_known(&self, source: &str) -> bool {
        ["testing", "errors", "io", "os", "slices", "maps"].contains(&source)
    }

    fn reaches_other_files(&self, item: &Item, _groups: &[&Item], _read: &dyn Fn(&str) -> String) -> Option<String> {
        if item.name == "init" {
            let replaces = |node: &&Node| {
                node.role == Role::Assignment && node.child("right").is_some_and(|value| value.role == Role::Function)
            };
            let target = item.body.walk().find(replaces)?.child("left")?.path();
            return Some(format!("it replaces `{target}` for every test"));
        }
        if item.name != "TestMain" {
            return None;
        }
        let runner = item.parameters.as_ref().and_then(|list| names::bound(list).next()).unwrap_or_default();
        let is_sure = |node: &Node| !matches!(node.role, Role::Branch | Role::Function | Role::Loop);
        let runs = |node: &Node| {
            node.role == Role::Call
                && (node.path() == format!("{runner}.Run")
                    || node.arguments().iter().any(|argument| argument.text == runner))
        };
        let mut reached = item.body.children.iter().take_while(|statement| statement.role != Role::Jump);
        let always_runs = reached.any(|statement| {
            statement.walk_into(is_sure).any(runs)
                || statement.child("initializer").is_some_and(|first| first.walk().any(runs))
        });
        (!always_runs).then(|| "`TestMain` does not always run the tests".to_owned())
    }

    fn is_program(&self, _path: &str, tree: &Tree) -> bool {
        let is_main = tree.root.child_of_kind("package_clause").is_some_and(|clause| clause.mentions("main"));
        is_main
            && !tree.root.children.iter().any(|node| node.text_of("name") == "init" && node.has_effect(Effect::Exit))
    }

    fn suppressions(&self, tree: &Tree) -> Vec<Suppression> {
        let mut found = suppression::in_comments(tree, DIRECTIVES);
        let package_line = tree.root.child_of_kind("package_clause").map_or(0, |clause| clause.line);
        for above_package in found.iter_mut().filter(|one| one.line <= package_line) {
            above_package.extent = Extent::File;
        }
        found
    }
}

fn is_test_flag(text: &str) -> bool {
    ["test.v", "test.run", ".test"].contains(&text)
}

fn import(spec: &Node) -> Item {
    let source = spec.text_of("path");
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let package = source.rsplit('/').find(|part| !is_version(part)).unwrap_or(source);
    match spec.child("name").map(Node::spelling).as_deref() {
        Some(".") => Item::import(None, source, spec),
        Some(alias) => Item::import(Some(alias), source, spec),
        None => Item::import(Some(names::first(package)), source, spec),
    }
}

fn variable(spec: &Node) -> Item {
    // Ginkgo's tests are declared by `var _ = Describe(...)`.
    if spec.text_of("name") == "_" { Item::new(Kind::Statement, "", spec) } else { Item::statement(spec) }
}

fn function(node: &Node) -> Item {
    let name = node.text_of("name");
    let is_test = ["Test", "Example", "Fuzz"]
        .iter()
        .any(|word| name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase)));
    let kind = match name {
        "TestMain" | "init" | "SetupTest" | "SetupSuite" | "TearDownTest" | "TearDownSuite" => Kind::Hook,
        _ if is_test => Kind::Test,
        _ => Kind::Helper,
    };
    let mut item = Item::function(kind, name, node, node);
    item.parameters = node.child("parameters").cloned();
    match node.child("receiver").and_then(|receiver| receiver.leaves().last()) {
        Some(_) if kind == Kind::Test => {}
        Some(owner) => item.name = format!("{}.{name}", owner.text),
        None if kind == Kind::Helper => item = item.bound(),
        None => {}
    }
    item
}
