//! What the test runners of JavaScript report.

use crate::proof::results::{Output, OutputLine, TestRunner};

pub const RUNNERS: &[&dyn TestRunner] = &[&Usual];

struct Usual;

impl TestRunner for Usual {
    fn output(&self) -> Output {
        Output {
            output: &[
                (OutputLine::Summary, r"^Tests:? +(\d+ (?:passed|failed|skipped|todo).*)"),
                (OutputLine::Summary, r"^(?:#|ℹ) ((?:pass|fail) \d+)$"),
                (OutputLine::Summary, r"^(\d+ (?:passing|failing))\b"),
                (OutputLine::Failure, r"^not ok \d+ - (.+)$"),
                (OutputLine::Failure, r"^✖ (.+) \([\d.]+ms\)$"),
                (OutputLine::Failure, r"^● (.+ › .+)$"),
                (OutputLine::Failure, r"^FAIL +(\S+ > .+)$"),
                (OutputLine::Broken, r"^● Test suite failed to run"),
            ],
            // pnpm and Turborepo name the package on each line.
            output_prefixes: &[r"^[^ ]+[ :]test: "],
            counting: &["node --test", "vitest"],
            ..Output::default()
        }
    }
}
