//! What has been parsed of a change, so that no rule parses it again.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::test_file::TestFile;
use crate::proof::code::Unreadable;

#[derive(Default)]
pub struct Readings {
    /// Only files with tests are kept, so that a large change of sources is not all in memory at once.
    pub(super) kept: RefCell<HashMap<String, Rc<Reading>>>,
    pub(super) definitions: OnceCell<Definitions>,
}

/// A side that lacks the file has an empty one.
pub struct Reading {
    pub before: Result<TestFile, Unreadable>,
    pub after: Result<TestFile, Unreadable>,
}

impl Reading {
    pub fn both(&self) -> Option<(&TestFile, &TestFile)> {
        self.before.as_ref().ok().zip(self.after.as_ref().ok())
    }
}

/// The names that a change gives to code.
pub struct Definitions {
    /// The new name of each function or class of the code that was renamed, by its old one.
    pub renamed: BTreeMap<String, String>,
    /// The names that some file binds and did not before. `None` if a file could not be read.
    pub(super) gained: Option<HashSet<String>>,
}

impl Definitions {
    /// Whether the change may have put something of this name where there was none.
    pub fn may_be_new(&self, name: &str) -> bool {
        self.gained.as_ref().is_none_or(|gained| gained.contains(name))
    }
}
