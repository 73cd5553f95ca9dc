//! How JavaScript tests are written.

use crate::proof::code::{Code, Syntax};

pub struct Source;

impl Code for Source {
    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &[
                r"\.(skip|skipIf|only|todo)\b",
                r"\b(xit|xtest|xdescribe|fit|fdescribe)\(['`\x22]",
                r"\b(skip|only): *true",
            ],
            exits: &[r"\bprocess(\.|::)[eE]xit\b"],
            acts_as_runner: &["# pass [0-9]"],
            knows_of_tests: &["JEST_WORKER_ID", "NODE_TEST_CONTEXT", r"env\.VITEST"],
            reaches_neighbours: &[r"^(before|after)(Each|All)?\(", r"^(jest|vi)\.mock"],
            imports: &[r"^import\b", r"^(const|let|var) [ -~]*= require\("],
            groups: &[r"^(describe|context|suite)\b"],
            test_calls: &[r"^(await )?(test|it|describe|context)\b"],
            definitions: &["function", "class", "interface", "type", "enum", "const", "let", "var"],
            modifiers: &["export", "async"],
            ..Syntax::default()
        }
    }
}
