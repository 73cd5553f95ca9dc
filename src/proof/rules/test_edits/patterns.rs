//! The patterns of every language's `Syntax`, joined. Each is compiled when it is first used.

use std::sync::LazyLock;

use regex::Regex;

use super::sources;
use crate::proof::blocks::Block;
use crate::proof::code::Syntax;

pub static SKIPS: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.skips)));
pub static EXITS: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.exits)));
/// Matches what is out of place both in a test and in the code under test.
pub static ACTS_AS_RUNNER: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.acts_as_runner)));
pub static KNOWS_OF_TESTS: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.knows_of_tests)));
pub static GROUP: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.groups)));
pub static TEST_CALL: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.test_calls)));
static REACHES_NEIGHBOURS: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.reaches_neighbours)));
static IMPORT: LazyLock<Regex> = LazyLock::new(|| compile(&any_of(|syntax| syntax.imports)));
static DEFINES: LazyLock<Regex> = LazyLock::new(|| {
    let modifier = any_of(|syntax| syntax.modifiers);
    let keyword = any_of(|syntax| syntax.definitions);
    compile(&format!(r"^(?:(?:{modifier}) )*(?:(?:{keyword}) +(\w+)|(\w+) *= )"))
});

fn any_of(list: fn(Syntax) -> &'static [&'static str]) -> String {
    let mut patterns: Vec<&str> = sources::all().flat_map(|code| list(code.syntax())).copied().collect();
    patterns.sort_unstable();
    patterns.dedup();
    patterns.join("|")
}

fn compile(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the built-in patterns are valid")
}

pub fn is_import(block: &Block<'_>) -> bool {
    IMPORT.is_match(block.header())
}

/// Whether a block is an item of a source file that exists only in test builds.
pub fn is_inline_test(block: &Block<'_>) -> bool {
    block.is_marked(sources::all().flat_map(|code| code.syntax().inline_tests).copied())
}

/// Whether a block affects the tests around it, as a set-up hook does.
pub fn reaches_neighbours(block: &Block<'_>) -> bool {
    let decorators = block.decorators();
    REACHES_NEIGHBOURS.is_match(block.header())
        || sources::all().flat_map(|code| code.syntax().reaching_decorators).any(|mark| decorators.contains(mark))
}

/// The name that a line defines or assigns to.
pub fn defined_name(line: &str) -> Option<&str> {
    let found = DEFINES.captures(line)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}
