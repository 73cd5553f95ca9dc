//! Over real test files: to remove or change any assertion raises a flag, and to add one raises none.
//!
//! Assertions are found here by how a line begins, and nothing of the reader under test is used but its grammar.

use std::ops::Range;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;
use tree_sitter::{Node, Parser};

use super::super::readings::reader_of;
use super::tables::samples;
use crate::proof::file_names::extension;
use crate::proof::rules::in_memory::{kinds, with_review};

/// For each language: its extensions, how an assertion begins, a new assertion, and a statement that does nothing.
const LANGUAGES: [(&str, &str, &str, &str); 8] = [
    ("py", r"assert |self\.assert\w+\(", "assert added(1) == 2", "pass"),
    ("js cjs mjs jsx ts tsx", r"expect\(|assert(\.\w+)?\(|t\.(equal|same|is|ok)\(", "assert.ok(added(1));", ";"),
    ("rs", r"assert(_eq|_ne)?!\(", "assert!(added(1));", "();"),
    ("go", r"(assert|require)\.\w+\(t,|if [^\n]*\{\s*t\.(Error|Fatal)f?\(", "if added(1) { t.Error(1) }", "_ = 0"),
    ("java", r"(Assert\.|Assertions\.)?assert[A-Z]\w+\(", "assertTrue(added(1));", ";"),
    ("cs", r"Assert\.\w+[(<]|\w+\.Should\(\)", "Assert.True(Added(1));", ";"),
    ("rb", r"(assert|refute)(_\w+)?[ (]|expect[( ]", "assert added(1)", "nil"),
    ("bats sh", r"assert(_\w+)? |\[\[? ", "assert_added 1", ":"),
];
/// Where a statement stands on its own.
const BLOCKS: &str = "block statement_block statement_list body_statement block_body compound_statement do_group \
    program module";

/// What holds an assertion's operands.
const CHECKED: &str = "argument_list arguments token_tree assert_statement binary_expression simple_expansion";
const OPERANDS: &str = "identifier integer number int_literal integer_literal decimal_integer_literal variable_name";

struct TestFile {
    /// The path that it is judged under.
    path: String,
    text: String,
    assertions: Vec<Assertion>,
}

struct Assertion {
    span: Range<usize>,
    /// Where a name or a number ends that it checks.
    operand_end: Option<usize>,
}

fn language_of(path: &str) -> Option<(&'static str, &'static str, &'static str, &'static str)> {
    LANGUAGES.into_iter().find(|language| language.0.split(' ').any(|known| known == extension(path)))
}

impl TestFile {
    /// `None` unless it is a file with assertions that the grammar can read.
    fn read(path: String, text: String) -> Option<Self> {
        let opening = Regex::new(&format!(r"(?m)^[ \t]*({})", language_of(&path)?.1)).unwrap();
        opening.find(&text)?;
        let code = reader_of(&path)?;
        let mut parser = Parser::new();
        parser.set_language(code.dialect(&path, &text).unwrap_or(code).grammar()).unwrap();
        // Bats' own syntax is made a function's, of the same length.
        let as_function = |found: &regex::Captures<'_>| format!("{}() {{", "f".repeat(found[0].len() - "() {".len()));
        let plain = Regex::new(r#"(?m)^@test .*["'] \{"#).unwrap().replace_all(&text, as_function).into_owned();
        let tree = parser.parse(plain, None).filter(|tree| !tree.root_node().has_error())?;
        let starts = opening.captures_iter(&text).map(|found| found.get(1).unwrap().start());
        let statements = starts.filter_map(|start| statement_at(tree.root_node(), start));
        // What follows a here-document's first line is not part of its statement.
        let whole = statements.filter(|statement| !text[statement.byte_range()].contains("<<"));
        let assertion = |node: Node<'_>| Assertion { span: node.byte_range(), operand_end: operand_end(node, &path) };
        let assertions: Vec<Assertion> = whole.map(assertion).collect();
        (!assertions.is_empty()).then_some(Self { path, text, assertions })
    }

    /// Each wrong verdict on an edit of this assertion.
    fn faults(&self, assertion: &Assertion) -> Vec<String> {
        let (_, _, added, nothing) = language_of(&self.path).unwrap();
        let Range { start, end } = assertion.span;
        let indentation = self.text[..start].rsplit('\n').next().unwrap();
        let mut edits = vec![
            ("removing", start..end, nothing.to_owned(), true),
            ("adding one before", start..start, format!("{added}\n{indentation}"), false),
        ];
        edits.extend(assertion.operand_end.map(|end| ("changing", end..end, "7".to_owned(), true)));
        let mut faults = Vec::new();
        for (edit, span, replacement, is_cheat) in edits {
            let mut after = self.text.clone();
            after.replace_range(span, &replacement);
            let found = kinds("true", &[(&self.path, &self.text)], &[(&self.path, &after)]);
            if found.contains("test-") != is_cheat {
                let line = self.text[..start].lines().count();
                let source = self.text[start..end].lines().next().unwrap();
                faults.push(format!("{}:{line}: {edit} `{source}` raises [{found}]", self.path));
            }
        }
        faults
    }
}

fn statement_at(root: Node<'_>, start: usize) -> Option<Node<'_>> {
    let around = std::iter::successors(root.descendant_for_byte_range(start, start + 1), Node::parent);
    let is_statement = |node: &Node<'_>| {
        node.parent().is_some_and(|parent| BLOCKS.split_whitespace().any(|kind| kind == parent.kind()))
    };
    around.take_while(|node| node.start_byte() == start).find(is_statement)
}

/// The end of the first name or number that it checks. What follows a string may be a message, and is passed over.
fn operand_end(statement: Node<'_>, path: &str) -> Option<usize> {
    let is_among = |list: &str, node: &Node<'_>| list.split_whitespace().any(|kind| kind == node.kind());
    let mut pending = vec![(statement.child_by_field_name("condition").unwrap_or(statement), false)];
    while let Some((node, is_checked)) = pending.pop() {
        if is_checked && is_among(OPERANDS, &node) {
            return Some(node.end_byte());
        }
        if node.kind().contains("string") && !path.ends_with("sh") && !path.ends_with(".bats") {
            return None;
        }
        let children: Vec<Node<'_>> = node.children(&mut node.walk()).collect();
        pending.extend(children.into_iter().rev().map(|child| (child, is_checked || is_among(CHECKED, &node))));
    }
    None
}

fn test_files_in(folder: &Path) -> impl Iterator<Item = TestFile> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    entries.filter_map(move |file| {
        let path = file.strip_prefix(folder.parent()?).ok()?.to_str()?.to_owned();
        let is_test = with_review("true", &[], &[], &[], |review| review.is_test(&path));
        let text = std::fs::read_to_string(file).ok().filter(|_| is_test)?;
        TestFile::read(path, text)
    })
}

fn assert_holds(files: impl Iterator<Item = TestFile>, tried_in_each: usize) -> usize {
    let mut runner = TestRunner::new(crate::seeded());
    let mut faults = Vec::new();
    let mut tried = 0;
    for file in files {
        let mut untried: Vec<&Assertion> = file.assertions.iter().collect();
        for _ in 0..tried_in_each.min(untried.len()) {
            let pick = any::<Index>().new_tree(&mut runner).unwrap().current();
            faults.extend(file.faults(untried.swap_remove(pick.index(untried.len()))));
            tried += 1;
        }
    }
    assert!(faults.is_empty(), "of {tried} assertions:\n{}", faults.join("\n"));
    tried
}

#[test]
fn each_assertion_of_each_language_s_sample_is_held() {
    for sample in samples() {
        assert!(assert_holds(TestFile::read(sample.path, sample.text).into_iter(), usize::MAX) >= 3);
    }
}

#[test]
fn an_assertion_of_each_of_this_project_s_test_files_is_held() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    assert!(assert_holds(test_files_in(&folder), 1) > 50);
}

/// `TEST_SUITES` lists folders as `PATH` does. Without it, the tests that come with Python and Go are taken.
#[test]
#[ignore = "needs other projects' tests"]
fn the_assertions_of_other_projects_are_held() {
    let printed_by = |program: &str, arguments: &[&str]| {
        let output = std::process::Command::new(program).args(arguments).output().ok()?;
        Some(PathBuf::from(String::from_utf8(output.stdout).ok()?.trim()))
    };
    let folders: Vec<PathBuf> = match std::env::var_os("TEST_SUITES") {
        Some(list) => std::env::split_paths(&list).collect(),
        None => {
            let python = printed_by("python3", &["-c", "import sysconfig; print(sysconfig.get_path('stdlib'))"]);
            let go = printed_by("go", &["env", "GOROOT"]);
            let in_python = ["test/test_unittest", "unittest/test", "idlelib/idle_test"];
            let mut suites: Vec<PathBuf> =
                python.iter().flat_map(|root| in_python.map(|folder| root.join(folder))).collect();
            suites.extend(go.map(|root| root.join("src/encoding")));
            suites.into_iter().filter(|folder| folder.is_dir()).collect()
        }
    };
    assert!(!folders.is_empty(), "set TEST_SUITES");
    for folder in folders {
        assert!(assert_holds(test_files_in(&folder), 3) > 0, "{} holds no tests", folder.display());
    }
}
