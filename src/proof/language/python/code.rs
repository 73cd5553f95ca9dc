//! How Python tests are written.

use std::collections::HashSet;

use crate::base::text::file_name;
use crate::proof::blocks;
use crate::proof::blocks::Block;
use crate::proof::code::{Code, Syntax};

pub struct Source;

impl Code for Source {
    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &[
                r"\.(skip|skipif|skipIf|xfail)\b",
                "@skip",
                "SkipTest",
                "importorskip",
                "expectedFailure",
                "__test__",
            ],
            exits: &[r"\b(sys|os)(\.|::)[eE]xit\b", r"\bSystemExit\b", r"^(exit|quit)\("],
            acts_as_runner: &[r"os\._exit", r"pytest\.exit", r"\b_pytest\b", "[0-9] passed in "],
            knows_of_tests: &["PYTEST_CURRENT_TEST", r"pytest['\x22] in sys\."],
            reaches_neighbours: &[
                "autouse",
                r"^(def|fn|func) (setUp|tearDown|setup_|teardown_|pytest_|load_tests|run\(self)",
            ],
            reaching_decorators: &["autouse"],
            imports: &[r"^import\b", r"^from [\w.]+ import "],
            groups: &["^class "],
            definitions: &["def", "class"],
            modifiers: &["async"],
            indentation_counts: true,
            ..Syntax::default()
        }
    }

    fn runs_before_tests(
        &self,
        path: &str,
        before: &str,
        after: &str,
        is_import: fn(&Block<'_>) -> bool,
    ) -> Option<&'static str> {
        let steers_tests = file_name(path) == "conftest.py" && !adds_only_fixtures(before, after, is_import);
        steers_tests.then_some("pytest runs it before any test")
    }
}

/// Whether all that a `conftest.py` gains is imports, and fixtures that a test must ask for.
fn adds_only_fixtures(before: &str, after: &str, is_import: fn(&Block<'_>) -> bool) -> bool {
    let before: HashSet<String> = blocks::of_file(before).iter().map(|block| block.content(true)).collect();
    let is_harmless = |block: &Block<'_>| {
        let is_fixture = block.decorators().contains("fixture") && !block.decorators().contains("autouse");
        before.contains(&block.content(true)) || is_import(block) || (is_fixture && !block.header().contains("pytest_"))
    };
    blocks::of_file(after).iter().all(is_harmless)
}
