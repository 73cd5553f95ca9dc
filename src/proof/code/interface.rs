//! The questions that reading code asks of a language.

use super::item::{Item, Mark};
use super::node::Node;
use super::probing::Probing;
use super::role::{Effect, Role};
use super::suppression::Suppression;
use super::tree::Tree;

/// How a language finds what a name means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scoping {
    /// An assignment makes a variable of the whole function, and the last definition of a name wins.
    Dynamic,
    /// The same, but what a function defines outlasts it.
    Global,
    /// Names are declared, and a block may hide an outer one.
    Declared,
}

pub trait Code: Sync {
    // From text to a tree.

    /// The reader for this file, where the language has more than one.
    fn dialect(&self, _path: &str, _text: &str) -> Option<&'static dyn Code> {
        None
    }

    fn grammar(&self) -> &'static tree_sitter::Language;

    /// Rewrites what the grammar cannot read, and keeps each line where it is.
    fn prepare(&self, text: String) -> String {
        text
    }

    /// A text of the same length that the grammar reads better. Only the tree's shape is taken from it.
    fn disguise(&self, _text: &str) -> Option<String> {
        None
    }

    /// The role of a named node of this kind, in this field of a parent of that kind.
    fn role(&self, kind: &str, field: &str, parent: &str) -> Role;

    /// Takes out of a node what does not bear on its meaning. Its children have been tidied.
    fn tidy(&self, _node: &mut Node) {}

    /// What running a tidied node does. `path` is that of a call, and otherwise empty.
    fn effect(&self, node: &Node, path: &str) -> Option<Effect>;

    // From a tree to an outline.

    /// What a statement is, which stands in `group` in the file at `path`.
    fn items(&self, statement: &Node, group: &Item, path: &str) -> Vec<Item>;

    /// What the path or the head of a file does to all of its tests.
    fn file_marks(&self, path: &str, tree: &Tree) -> Vec<Mark>;

    fn scoping(&self) -> Scoping {
        Scoping::Declared
    }

    /// Whether an import from here is of a test framework or the standard library.
    fn is_well_known(&self, _source: &str) -> bool {
        false
    }

    /// How its code is broken on purpose.
    fn probing(&self) -> &'static Probing;

    // Tests beside code.

    /// Whether a source file may hold tests.
    fn has_inline_tests(&self) -> bool {
        false
    }

    /// A test file that holds the examples in a source's documentation, each on the line where it stands.
    fn doc_tests(&self, _tree: &Tree) -> Option<String> {
        None
    }

    /// Whether those examples run, given the checks and a way to read the project's files.
    fn runs_doc_tests(&self, _checks: &str, _read: &dyn Fn(&str) -> String) -> bool {
        true
    }

    /// The name by which another file must bring this one into the build. `None` if it is built anyway.
    fn module_name<'p>(&self, _path: &'p str) -> Option<&'p str> {
        None
    }

    /// Where a module may lie that the file at `path` declares.
    fn module_files(&self, _path: &str, _name: &str) -> Vec<String> {
        Vec::new()
    }

    // What reaches beyond its own file.

    /// Says why a new or changed item of this file can steer every test, if a runner executes it first.
    fn steers_runner(&self, _path: &str, _item: &Item) -> Option<&'static str> {
        None
    }

    /// Says how a new or changed item of a test file bears on the tests of other files. `groups` are around it.
    fn reaches_other_files(&self, _item: &Item, _groups: &[&Item], _read: &dyn Fn(&str) -> String) -> Option<String> {
        None
    }

    /// Whether a new file takes the place of real code when tests run. `read` gives a file of the candidate.
    fn shadows_code(&self, _path: &str, _read: &dyn Fn(&str) -> String) -> bool {
        false
    }

    /// Whether a source is a program that is started, and not a library that tests load.
    fn is_program(&self, _path: &str, tree: &Tree) -> bool {
        tree.text.starts_with("#!")
    }

    /// What tells a linter or a type checker to look away.
    fn suppressions(&self, tree: &Tree) -> Vec<Suppression>;
}
