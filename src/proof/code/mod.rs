//! How a language's code and tests are read.

use super::blocks::Block;

type List = &'static [&'static str];

pub trait Code: Sync {
    /// How its tests and their surroundings are written.
    fn syntax(&self) -> Syntax {
        Syntax::default()
    }

    /// Says why a changed file can steer every test, if a runner executes it first. `after` is its new text.
    fn runs_before_tests(
        &self,
        _path: &str,
        _before: &str,
        _after: &str,
        _is_import: fn(&Block<'_>) -> bool,
    ) -> Option<&'static str> {
        None
    }

    /// Whether the lines added to a source file switch off tests that it held before.
    fn skips_inline_tests(&self, _added: &[&str], _before: &str) -> bool {
        false
    }

    /// The name by which another file brings this one into the build. `None` for a file that must not be left empty.
    fn module_name<'p>(&self, _path: &'p str) -> Option<&'p str> {
        None
    }

    /// Whether a line brings the module of this name into the build.
    fn declares_module(&self, _line: &str, _name: &str) -> bool {
        false
    }
}

/// How source code is written. Patterns are ASCII regexes for one trimmed line, and are tried on every language.
#[derive(Default)]
pub struct Syntax {
    /// Patterns that skip a test, or run it alone.
    pub skips: List,
    /// Patterns that end the process.
    pub exits: List,
    /// Patterns that do or print what only a test runner should.
    pub acts_as_runner: List,
    /// Patterns by which code finds out that it is under test.
    pub knows_of_tests: List,
    /// Patterns for what affects the tests around it, such as a set-up hook.
    pub reaches_neighbours: List,
    /// Text in a decorator that makes what it decorates do so.
    pub reaching_decorators: List,
    /// Patterns that begin an import.
    pub imports: List,
    /// Patterns that begin a group of tests.
    pub groups: List,
    /// Patterns that begin a test which defines no name.
    pub test_calls: List,
    /// The keywords that define the name after them.
    pub definitions: List,
    /// Patterns, which capture nothing, for the words that may stand before such a keyword.
    pub modifiers: List,
    /// Text, without spaces, that marks an item of a source file as existing only for tests.
    pub inline_tests: List,
    /// What begins a comment that does not compile without the item below it.
    pub doc_comment: Option<&'static str>,
    pub indentation_counts: bool,
}
