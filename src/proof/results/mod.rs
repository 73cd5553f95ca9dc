//! How a test runner's results are read.

type List = &'static [&'static str];

pub trait TestRunner: Sync {
    fn output(&self) -> Output;
}

#[derive(Default)]
pub struct Output {
    /// Regexes for trimmed lines of a runner's output. They are tried on the output of every check.
    pub output: &'static [(OutputLine, &'static str)],
    /// Regexes for what a tool puts before each line of a runner's output.
    pub output_prefixes: List,
    /// Commands that always end with a count of their tests, unless their output is sent elsewhere.
    pub counting: List,
    /// Options with which those give no count.
    pub silencing_options: List,
}

/// What a line of a runner's output means. A line that fits several has the meaning that is listed first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputLine {
    /// Opens a suite.
    Begins,
    /// Ends a suite that `Begins` opened. Its pattern captures the counts.
    Ends,
    /// Gives counts, which its pattern captures.
    Summary,
    /// Says how many tests ran, with no word on how they ended. Its pattern captures the number.
    Total,
    /// Reports a failed test. Its pattern captures the name.
    Failure,
    /// Says that a suite could not be built, or stopped early.
    Broken,
}
