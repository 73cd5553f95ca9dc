//! Both versions of each changed file, parsed when they are first needed and then kept.

use std::ops::Range;
use std::rc::Rc;

use crate::host::git::Change;
use crate::proof::code::{Code, Item};
use crate::proof::file_names::extension;
use crate::proof::language;
use crate::proof::rules::parsed::Reading;
use crate::proof::rules::review::ChangeReview;
use crate::proof::rules::test_file::{Purpose, TestFile};

/// How many other files are read in search of something that has moved.
pub const MOST_SEARCHED: usize = 200;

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

    /// The lines, from 1, of the tests in the candidate's version of a source. `None` if that cannot be read.
    pub fn inline_test_lines(&self, change: &Change) -> Option<Vec<Range<usize>>> {
        let reading = self.reading(change)?;
        let file = reading.after.as_ref().ok()?;
        let lines = |item: &Item| item.line..item.line + file.outline.tree.source(&item.span).lines().count();
        Some(file.items().filter(|(_, item)| item.is_for_tests).map(|(_, item)| lines(item)).collect())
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
