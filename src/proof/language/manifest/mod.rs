//! How a language picks, from a file with many purposes, the parts that can change a check's verdict.

mod format;
mod setting;
pub mod tree;
pub mod xml;

pub use format::{Format, code_outline, parse_code};
pub use setting::{Counts, Setting};

/// A kind of file of which only some parts count.
#[derive(Clone, Copy)]
pub struct Manifest {
    /// Globs with spaces between, which match at any depth.
    pub files: &'static str,
    /// Gives `None` if the text is malformed.
    pub read: fn(&str) -> Option<Vec<Setting>>,
    /// Whether one that a candidate adds is judged too. It is not, if it can only steer a package that is new.
    pub is_judged_when_new: bool,
}
