//! What the test runners of Go report.

use crate::proof::results::{Output, OutputLine, TestRunner};

pub const RUNNERS: &[&dyn TestRunner] = &[&Usual];

struct Usual;

impl TestRunner for Usual {
    fn output(&self) -> Output {
        Output {
            output: &[
                (OutputLine::Failure, r"^--- FAIL: (\S+)"),
                (OutputLine::Broken, r"^FAIL\s.*\[(?:build|setup) failed\]$|^panic: "),
            ],
            ..Output::default()
        }
    }
}
