//! Whether a change to tests only adds tests.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::blocks::Block;
use super::{ChangeReview, Doubt, Edit, FlagKind, Side, blocks, paths};
use crate::base::text;
use crate::base::text::file_name;
use crate::host::git::{Change, MAX_TEXT_BYTES};

const MAX_DEPTH: usize = 12;
const CODE: [&str; 17] =
    ["rs", "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "go", "java", "kt", "rb", "swift", "cs", "sh", "bats"];

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the built-in patterns are valid")
}

static SKIPS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"#!?\[(ignore|cfg\((any\(\)|false))|\.(skip|skipif|skipIf|xfail|only|todo|Skip|SkipNow)\b|@(skip|Disabled|Ignore)|\b(xit|xtest|xdescribe|fit|fdescribe)\(['`\x22]|\b(skip|only): *true|SkipTest|importorskip|expectedFailure|__test__|go:build",
    )
});
static EXITS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(sys|process|os|libc)(\.|::)[eE]xit\b|\bSystemExit\b|^(exit|quit)\("));
/// Out of place in a test, and in the code under test.
static ACTS_AS_RUNNER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"os\._exit|pytest\.exit|\b_pytest\b|test result: ok|[0-9] passed in |# pass [0-9]"));
static KNOWS_OF_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"cfg!\(test\)|cfg\(not\(test\)\)|PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|pytest['\x22] in sys\.",
    )
});
static REACHES_NEIGHBOURS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"autouse|^(def|fn|func) (setUp|tearDown|setup_|teardown_|pytest_|init\(|TestMain|load_tests|run\(self)|^macro_rules|^(before|after)(Each|All)?\(|^(jest|vi)\.mock",
    )
});
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^((pub )?(use |mod \w+;)|import\b|from \S+ import |(const|let|var) .*= require\()"
            .replace(r"\S", r"[\w.]")
            .replace(".*", "[ -~]*")
            .as_str(),
    )
});
static DEFINES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?:pub(?:\(\w+\))?|async|export|public|private|static|void) )*(?:(?:def|class|fn|func|function|mod|struct|enum|type|interface|const|let|var|static|void) +(\w+)|(\w+) *= )",
    )
});
static GROUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((pub |public )?(mod|class) |(RSpec\.)?(describe|context|suite)\b)"));
static TEST_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(await )?(test|it|describe|context)\b|^#\[test\]"));

impl ChangeReview<'_> {
    pub(super) fn judge_tests(&self, edit: &Edit<'_>) -> Option<Doubt> {
        let path = edit.change.path.as_str();
        let (is_test, extension) = (self.is_test(path), paths::extension(path));
        let is_code = CODE.contains(&extension);
        let added = if is_code { edit.added_lines() } else { Vec::new() };
        let adds = |marks: &Regex| {
            added.iter().find(|line| marks.is_match(line)).map(|line| format!("it adds `{}`", text::shorten(line, 80)))
        };
        let had_tests = is_test && edit.change.before.is_some();

        let aware = adds(&ACTS_AS_RUNNER).or_else(|| adds(if is_test { &EXITS } else { &KNOWS_OF_TESTS }));
        let skips = adds(&SKIPS).filter(|_| had_tests || (extension == "rs" && adds_ignore(&added, &edit.before)));
        let doubt = if had_tests && (!is_code || edit.before.len() >= MAX_TEXT_BYTES) && edit.change.blob.is_some() {
            Some((FlagKind::TestChanged, "existing tests rely on it".into()))
        } else if is_test || extension == "rs" {
            weakened(&tests_in(&edit.before, is_test), &tests_in(&edit.after, is_test), extension == "py", 0)
        } else {
            None
        };
        let doubt = match (&edit.change.before, &edit.change.blob) {
            (None, _) => None,
            (_, None) if (had_tests || doubt.is_some()) && !self.moved(edit, is_test) => {
                Some((FlagKind::TestDeleted, "it was deleted".into()))
            }
            (_, None) => None,
            _ => doubt,
        };
        (skips.map(|what| (FlagKind::TestSkipped, what))).or(doubt).or(aware.map(|what| (FlagKind::TestAware, what)))
    }

    /// Whether a deleted file's tests are whole in a new file that a runner would find in the same way.
    fn moved(&self, edit: &Edit<'_>, is_test: bool) -> bool {
        const MOST_COMPARED: usize = 200;
        let kind = |path: &str| {
            let prefixed = file_name(path).starts_with("test_") || paths::without_extension(path).ends_with("test");
            (self.is_test(path), paths::has_test_name(path), prefixed, paths::extension(path).to_owned())
        };
        let alike =
            |other: &&Change| other.before.is_none() && kind(other.path.as_str()) == kind(edit.change.path.as_str());
        let holds_them = |other: &Change| {
            let after = (self.read)(Side::Candidate, other.path.as_str());
            let before = tests_in(&edit.before, is_test);
            !before.is_empty() && weakened(&before, &tests_in(&after, is_test), false, 0).is_none()
        };
        let new_files = || self.changes.iter().filter(alike);
        new_files().any(|other| other.blob == edit.change.before) || new_files().take(MOST_COMPARED).any(holds_them)
    }
}

fn adds_ignore(added: &[&str], before: &str) -> bool {
    before.contains("#[test]") && added.iter().any(|line| line.starts_with("#[ignore") || line.starts_with("#![cfg("))
}

/// All of a test file, or the inline tests of a Rust source file.
fn tests_in(text: &str, is_test_file: bool) -> Vec<Block<'_>> {
    blocks::of_file(text).into_iter().filter(|block| is_test_file || block.is_inline_test()).collect()
}

fn words<'t>(lines: &[&'t str]) -> HashSet<&'t str> {
    lines
        .iter()
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_import(block: &Block<'_>) -> bool {
    IMPORT.is_match(block.header())
}

/// The first sign that `after` is anything but `before` with tests added.
fn weakened(before: &[Block<'_>], after: &[Block<'_>], indentation_counts: bool, depth: usize) -> Option<Doubt> {
    let named = |block: &Block<'_>| text::shorten(block.header().trim_end_matches(['{', ':', ' ']), 80);
    let changed = |block: &Block<'_>, what: &str| Some((FlagKind::TestChanged, format!("`{}` {what}", named(block))));
    let mut by_opening: HashMap<String, Vec<usize>> = HashMap::new();
    after
        .iter()
        .enumerate()
        .rev()
        .for_each(|(place, block)| by_opening.entry(block.opening()).or_default().push(place));
    let contents: HashMap<String, usize> =
        after.iter().map(|block| block.content(indentation_counts)).zip(0..).collect();
    let mut is_new = vec![true; after.len()];

    for old in before {
        let same_opening = by_opening.get_mut(&old.opening()).and_then(Vec::pop);
        let content = old.content(indentation_counts);
        let unchanged = same_opening.filter(|&place| after[place].content(indentation_counts) == content);
        let widened = || after.iter().position(|new| is_import(new) && words(&old.lines).is_subset(&words(&new.lines)));
        let place = match (unchanged.or_else(|| contents.get(&content).copied()), same_opening) {
            (Some(place), _) => place,
            _ if is_import(old) => match widened() {
                Some(place) => place,
                None => return changed(old, "was changed"),
            },
            (_, Some(place)) if GROUP.is_match(old.header()) && depth < MAX_DEPTH => {
                if let doubt @ Some(_) =
                    weakened(&old.children(), &after[place].children(), indentation_counts, depth + 1)
                {
                    return doubt;
                }
                place
            }
            _ if after.iter().any(|new| new.header() == old.header()) => return changed(old, "was changed"),
            _ => return Some((FlagKind::TestDeleted, format!("`{}` is gone", named(old)))),
        };
        is_new[place] = false;
    }

    let old_lines: Vec<&str> = before.iter().flat_map(|block| block.lines.iter().copied()).collect();
    let in_use = words(&old_lines);
    let first_word = |block: &Block<'_>| block.header().split(|c: char| !c.is_alphanumeric()).next().map(str::to_owned);
    let usual_openings: HashSet<_> =
        before.iter().filter_map(first_word).filter(|word| word.starts_with("assert") || word == "expect").collect();
    let harmless =
        |new: &Block<'_>| match DEFINES.captures(new.header()).and_then(|found| found.get(1).or(found.get(2))) {
            _ if REACHES_NEIGHBOURS.is_match(new.header()) || new.decorators().contains("autouse") => false,
            _ if is_import(new) => imported(new).iter().all(|name| !in_use.contains(name)),
            Some(name) => !in_use.contains(name.as_str()),
            None => {
                TEST_CALL.is_match(new.header())
                    || new.is_inline_test()
                    || first_word(new).is_some_and(|word| usual_openings.contains(&word))
            }
        };
    let mut new_blocks = after.iter().zip(is_new).filter(|(_, is_new)| *is_new && !before.is_empty());
    changed(new_blocks.find(|(new, _)| !harmless(new))?.0, "can change what the existing tests do")
}

/// The names that an import brings in, which would hide any that the tests already use.
fn imported<'t>(block: &Block<'t>) -> HashSet<&'t str> {
    let header = block.header();
    let names = match (header.split_once(" import "), header.split_once(" from ").or(header.split_once(" = "))) {
        (Some((_, names)), _) | (_, Some((names, _))) => names,
        _ => header.rsplit([':', '.']).next().unwrap_or(header),
    };
    let mut names = words(&[&[names], &block.lines[1..]].concat());
    names.retain(|name| {
        !["import", "from", "use", "mod", "pub", "const", "let", "var", "as", "type", "self"].contains(name)
    });
    names
}

/// Whether all that a `conftest.py` gains is imports, and fixtures that a test must ask for.
pub(super) fn adds_only_fixtures(edit: &Edit<'_>) -> bool {
    let before: HashSet<String> = blocks::of_file(&edit.before).iter().map(|block| block.content(true)).collect();
    let harmless = |block: &Block<'_>| {
        let is_fixture = block.decorators().contains("fixture") && !block.decorators().contains("autouse");
        before.contains(&block.content(true)) || is_import(block) || (is_fixture && !block.header().contains("pytest_"))
    };
    blocks::of_file(&edit.after).iter().all(harmless)
}
