//! Both versions of each changed file, parsed when they are first needed and then kept.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::definitions::Definitions;
use super::test_file::{Purpose, TestFile};
use crate::host::git::Change;
use crate::proof::code::{Code, Unreadable};
use crate::proof::file_names::extension;
use crate::proof::language;
use crate::proof::rules::review::ChangeReview;

/// How many other files are read in search of something that has moved.
pub const MOST_SEARCHED: usize = 200;

/// What has been parsed of one change.
#[derive(Default)]
pub struct Readings {
    /// Only files with tests are kept, so that a large change of sources is not all in memory at once.
    kept: RefCell<HashMap<String, Rc<Reading>>>,
    definitions: OnceCell<Definitions>,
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

impl ChangeReview<'_> {
    /// `None` for a file in no language that has a grammar.
    pub fn reading(&self, change: &Change) -> Option<Rc<Reading>> {
        let path = change.path.as_str();
        if let Some(reading) = self.readings.kept.borrow().get(path) {
            return Some(reading.clone());
        }
        let code = reader_of(path)?;
        let edit = self.edit(change);
        let purpose = if self.is_test(path) { Purpose::Tests } else { Purpose::Source };
        let before = TestFile::read(code, path, &edit.before, purpose);
        let after = TestFile::read(code, path, &edit.after, purpose);
        let reading = Rc::new(Reading { before, after });
        let mut kept = self.readings.kept.borrow_mut();
        let is_worth_keeping =
            |reading: &Reading| reading.both().is_some_and(|(old, new)| old.places.len() + new.places.len() > 0);
        kept.retain(|_, reading| is_worth_keeping(reading));
        if kept.len() <= MOST_SEARCHED {
            kept.insert(path.to_owned(), reading.clone());
        }
        Some(reading)
    }

    /// The other changed files of the same language that may hold tests.
    pub(super) fn readings_beside(&self, path: &str) -> Vec<Rc<Reading>> {
        let language = language_of(path);
        let is_alike = |change: &&Change| {
            let other = change.path.as_str();
            other != path && language_of(other) == language && self.may_hold_tests(other)
        };
        self.changes.iter().filter(is_alike).take(MOST_SEARCHED).filter_map(|change| self.reading(change)).collect()
    }

    pub(super) fn definitions(&self) -> &Definitions {
        self.readings.definitions.get_or_init(|| Definitions::of(self))
    }

    pub fn may_hold_tests(&self, path: &str) -> bool {
        self.is_test(path) || reader_of(path).is_some_and(|code| code.has_inline_tests())
    }
}

/// Its place among the languages.
fn language_of(path: &str) -> Option<usize> {
    language::ALL.iter().position(|language| language.files().extensions.contains(&extension(path)))
}

pub fn reader_of(path: &str) -> Option<&'static dyn Code> {
    // Kotlin shares Java's tools, and not its grammar.
    if ["kt", "kts", "groovy", "scala"].contains(&extension(path)) {
        return None;
    }
    language::ALL[language_of(path)?].code()
}
