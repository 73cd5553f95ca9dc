//! What the test runners of Rust report.

use crate::proof::results::{Output, OutputLine, TestRunner};

pub const RUNNERS: &[&dyn TestRunner] = &[&Usual];

struct Usual;

impl TestRunner for Usual {
    fn output(&self) -> Output {
        Output {
            output: &[
                (OutputLine::Begins, r"^running \d+ tests?$"),
                (OutputLine::Ends, r"^test result: \w+\. (.*)"),
                (OutputLine::Summary, r"^Summary \[.*\] \d+ tests? run: (.*)"),
                (OutputLine::Failure, r"^test (.+) \.\.\. FAILED$"),
                (OutputLine::Broken, r"^error: could not compile "),
            ],
            counting: &["cargo test", "cargo nextest"],
            silencing_options: &["--no-run"],
            ..Output::default()
        }
    }
}
