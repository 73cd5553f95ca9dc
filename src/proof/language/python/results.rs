//! What the test runners of Python report.

use crate::proof::results::{Output, OutputLine, TestRunner};

pub const RUNNERS: &[&dyn TestRunner] = &[&Usual];

struct Usual;

impl TestRunner for Usual {
    fn output(&self) -> Output {
        Output {
            output: &[
                (OutputLine::Begins, r"^=+ test session starts =+$"),
                (OutputLine::Ends, r"^=* ?((?:\d+ \w+,? )+|no tests ran )in [\d.]+s"),
                (OutputLine::Total, r"^Ran (\d+) tests? in "),
                (OutputLine::Failure, r"^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$"),
                (OutputLine::Failure, r"^(?:FAIL|ERROR): (\w+ \(.+\))$"),
                (OutputLine::Broken, r"^!+ (?:Interrupted: |stopping after )"),
            ],
            counting: &["pytest", "-m unittest"],
            silencing_options: &["-qq", "--collect-only"],
            ..Output::default()
        }
    }
}
