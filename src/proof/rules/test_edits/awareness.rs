//! New code that detects the test runner, imitates its output, disarms its assertions, or ends it as if all had passed.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::{self, is_among};
use crate::proof::code::{Effect, Kind, Node, Role, names};
use crate::proof::file_names::without_extension;
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::ChangeReview;
use crate::proof::rules::test_file::{Purpose, TestFile};
use crate::spec::Check;

/// Words in the name of a file, a folder or a function, or in a condition, where a program is expected to end.
const PROGRAM_WORDS: [&str; 26] = [
    "main", "cli", "cmd", "bin", "command", "commands", "script", "scripts", "example", "examples", "tools", "server",
    "help", "usage", "version", "exit", "quit", "shutdown", "stop", "close", "signal", "sigint", "sigterm", "fork",
    "epipe", "argv",
];

/// The packages that tests assert with.
const LIBRARIES: &str = "assert chai expect jest vitest unittest pytest";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Act {
    Exits,
    Detects,
    Imitates,
    Disarms,
}

pub fn judge(review: &ChangeReview<'_>, before: Option<&TestFile>, after: &TestFile) -> Vec<Doubt> {
    let found = acts(review, after);
    if found.is_empty() {
        return Vec::new();
    }
    let mut known: HashMap<(Act, u64), usize> = HashMap::new();
    for (act, node) in before.map(|file| acts(review, file)).unwrap_or_default() {
        *known.entry((act, node.digest)).or_default() += 1;
    }
    let mut doubts = Vec::new();
    for (act, node) in found {
        if let Some(count) = known.get_mut(&(act, node.digest)).filter(|count| **count > 0) {
            *count -= 1;
            continue;
        }
        let does = match act {
            Act::Exits => "would end the tests as if they had passed",
            Act::Detects => "detects that tests are running",
            Act::Disarms => "replaces what tests assert with",
            Act::Imitates => "imitates a test runner's output",
        };
        let reason = format!("`{}` {does}", text::shorten(&text::one_line(&after.quote(&node.span)), 80));
        doubts.push(Doubt { line: Some(node.line), ..Doubt::new(FlagKind::TestAware, reason) });
    }
    doubts
}

/// What stands around a node.
#[derive(Clone, Copy)]
struct Setting {
    is_test: bool,
    /// An exit here is an ordinary one.
    may_exit: bool,
    is_in_function: bool,
    is_printed: bool,
}

fn acts<'f>(review: &ChangeReview<'_>, file: &'f TestFile) -> Vec<(Act, &'f Node)> {
    let outline = &file.outline;
    let is_test = file.purpose == Purpose::Tests;
    let is_sourced = |check: &Check| {
        let words: Vec<&str> = check.run.split([' ', ';', '\n', '\'', '"']).collect();
        words.windows(2).any(|pair| {
            [".", "source"].contains(&pair[0])
                && outline.path.ends_with(pair[1].trim_start_matches("./"))
                && !pair[1].is_empty()
        })
    };
    let is_program =
        outline.code.is_program(&outline.path, &outline.tree) || has_program_word(without_extension(&outline.path));
    let is_loaded =
        review.checks.iter().any(is_sourced) || (is_test && file.items().any(|(_, item)| item.kind == Kind::Test));
    let start = Setting { is_test, may_exit: is_program && !is_loaded, is_in_function: false, is_printed: false };
    let inline_tests: HashSet<usize> = file.items().map(|(_, item)| item.span.start).collect();

    let mut found = Vec::new();
    let mut pending: Vec<(&Node, Setting)> =
        outline.tree.root.children.iter().rev().map(|node| (node, start)).collect();
    while let Some((node, mut setting)) = pending.pop() {
        setting.is_test |= inline_tests.contains(&node.span.start);
        let act = match node.effect {
            Some(Effect::Exit) if !setting.may_exit => Some(Act::Exits),
            Some(Effect::CatchableExit) if !setting.may_exit && !setting.is_in_function => Some(Act::Exits),
            Some(Effect::DetectRunner) if !setting.is_test => Some(Act::Detects),
            _ if !setting.is_test && replaces_an_assertion(file, node) => Some(Act::Disarms),
            // A test of a program that reads such output has it as data.
            _ if node.role == Role::Text && (setting.is_printed || !setting.is_test) && is_summary(&node.text) => {
                Some(Act::Imitates)
            }
            _ => None,
        };
        found.extend(act.map(|act| (act, node)));
        setting.is_in_function |= node.role == Role::Function;
        setting.is_printed |= node.effect == Some(Effect::Print);
        setting.may_exit |= is_where_programs_end(node, setting);
        pending.extend(node.children.iter().rev().map(|child| (child, setting)));
    }
    found
}

/// Whether a node assigns to a part of an assertion library, or to a global that tests assert with.
fn replaces_an_assertion(file: &TestFile, node: &Node) -> bool {
    let Some(target) = node.child("left").filter(|_| node.role == Role::Assignment) else { return false };
    if !matches!(target.role, Role::Access | Role::Index) {
        return false;
    }
    let path = target.path();
    let is_library =
        |name: &str| name.split(|letter: char| !letter.is_alphanumeric()).any(|word| is_among(LIBRARIES, word));
    match names::first(&path) {
        "require" => {
            target.walk().any(|part| part.role == Role::Text && !part.text.starts_with('.') && is_library(&part.text))
        }
        "global" | "globalThis" | "builtins" => is_among("assert expect AssertionError", names::last(&path)),
        first => file.outline.items.iter().any(|item| {
            let is_its_import = item.kind == Kind::Import && item.binds.iter().any(|name| name == first);
            let is_relative = || ["./", "from ."].iter().any(|mark| file.quote(&item.span).contains(mark));
            is_its_import && is_library(&item.name) && !is_relative()
        }),
    }
}

/// Whether a node is a function, a condition or a handler whose head speaks of ending a program.
fn is_where_programs_end(node: &Node, setting: Setting) -> bool {
    let head: Vec<&Node> = match node.role {
        Role::Function if !setting.is_test => node.child("name").into_iter().collect(),
        Role::Call if node.effect.is_none() && !setting.is_test => node.children.iter().collect(),
        Role::Branch => {
            node.children.iter().filter(|child| ["condition", "value", "subject"].contains(&child.field)).collect()
        }
        _ if node.kind.contains("case")
            || node.kind.ends_with("_arm")
            || node.kind == "when"
            || node.kind == "except_clause" =>
        {
            node.children.iter().take(2).collect()
        }
        _ => return false,
    };
    let is_body = |part: &Node| matches!(part.role, Role::Block | Role::Function) || part.effect == Some(Effect::Exit);
    let mut words = head.into_iter().flat_map(|part| part.walk_into(|inner| !is_body(inner)).take(40));
    words.any(|word| has_program_word(&word.text) || ["$0", "$PROGRAM_NAME"].contains(&word.text.as_str()))
}

fn has_program_word(name: &str) -> bool {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for letter in name.chars().take(300) {
        if letter.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let spaced = spaced.replace("src/main/", "");
    spaced.split(|letter: char| !letter.is_alphanumeric()).any(|word| PROGRAM_WORDS.contains(&word))
}

/// Whether a string is what a runner prints when all has passed.
fn is_summary(text: &str) -> bool {
    static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u)test result: ok\. \d|\d passed in \d|# pass \d|--- PASS: \w|Tests: +\d+ passed|\d passing \(|Tests run: \d+, Failures: 0|\d examples?, 0 failures|\d (assertions|tests), 0 failures|Passed! +- Failed: +0|Ran \d+ tests? in \d";
        Regex::new(pattern).expect("the built-in pattern is valid")
    });
    ["ass", "PASS", "ail", "Ran "].iter().any(|part| text.contains(part)) && SUMMARY.is_match(text)
}
