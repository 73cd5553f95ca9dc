//! Which tests a runner is asked for on a probe.

/// A runner may ignore it, and run everything.
#[derive(Debug, Clone, Default)]
pub struct Focus<'a> {
    /// The ids of the only tests that are wanted. With none, all are.
    pub tests: &'a [String],
    /// Their own names. There are none unless each is one word.
    pub names: Vec<&'a str>,
    /// Their files. There are none unless each has one with a plain name.
    pub files: Vec<&'a str>,
    pub stops_at_failure: bool,
}
