//! Finds the source of a test by its id.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::readings::{MOST_SEARCHED, reader_of};
use crate::proof::code::{Effect, Item, MarkKind, Node, Role, names};
use crate::proof::file_names::joined;
use crate::proof::rules::review::{ChangeReview, Side};
use crate::proof::rules::test_file::{Purpose, TestFile};
use crate::proof::test_names;

#[derive(Debug, Clone)]
pub struct TestSource {
    pub path: String,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// Whether it can fail on purpose, by something that is not written out beside the assertion.
    pub asserts: bool,
    /// The last name of each function that it calls.
    pub calls: BTreeSet<String>,
}

/// The candidate's test files, read as they are asked for.
pub struct TestSources<'a> {
    review: &'a ChangeReview<'a>,
    files: RefCell<HashMap<String, Option<Rc<TestFile>>>>,
}

impl<'a> TestSources<'a> {
    pub fn new(review: &'a ChangeReview<'a>) -> Self {
        Self { review, files: RefCell::default() }
    }

    /// Looks in the file that the id names, or else in the changed ones.
    pub fn in_change(&self, id: &str) -> Option<TestSource> {
        if let Some(path) =
            test_names::file_of(id).and_then(|file| joined(self.review.prefix.trim_end_matches('/'), file))
            && self.file(&path).is_some()
        {
            return self.find(id, &path);
        }
        let changed = self.review.changes.iter().filter(|change| change.blob.is_some());
        self.first_of(id, changed.map(|change| change.path.as_str()))
    }

    /// The same, and then in the files that have not changed.
    pub fn anywhere(&self, id: &str) -> Option<TestSource> {
        self.in_change(id).or_else(|| {
            let files = (self.review.base_files_in)(self.review.prefix.trim_end_matches('/'));
            self.first_of(id, files.iter().map(|path| path.as_str()).filter(|_| test_names::file_of(id).is_none()))
        })
    }

    fn first_of<'p>(&self, id: &str, paths: impl Iterator<Item = &'p str>) -> Option<TestSource> {
        let mut paths = paths.filter(|path| self.review.may_hold_tests(path)).take(MOST_SEARCHED);
        paths.find_map(|path| self.find(id, path))
    }

    fn file(&self, path: &str) -> Option<Rc<TestFile>> {
        let read = || {
            let text = Some((self.review.read)(Side::Candidate, path)).filter(|text| !text.is_empty())?;
            let purpose = if self.review.is_test(path) { Purpose::Tests } else { Purpose::Source };
            TestFile::read(reader_of(path)?, path, &text, purpose).ok().map(Rc::new)
        };
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    fn find(&self, id: &str, path: &str) -> Option<TestSource> {
        let file = self.file(path)?;
        let own = test_names::own_name(id);
        let named = file.tests().filter(|&place| file.item(place).own_names().iter().any(|name| name == own));
        // Of several with one name, the one whose groups the id names.
        let groups_named = |&place: &usize| {
            file.outline.groups_around(place).filter(|&group| test_names::has_name(id, &file.item(group).name)).count()
        };
        let item = file.item(named.max_by_key(groups_named)?);
        let calls = item.body.walk().filter(|node| node.role == Role::Call);
        Some(TestSource {
            path: path.to_owned(),
            line: item.line,
            text: file.quote(&item.span),
            asserts: asserts(item),
            calls: calls.map(|call| names::last(&call.path()).to_owned()).collect(),
        })
    }
}

fn asserts(test: &Item) -> bool {
    let is_constant = |node: &Node| {
        node.effect == Some(Effect::Assert)
            && node.leaves().skip(1).all(|leaf| leaf.role != Role::Name)
            && node.walk().all(|part| part.role != Role::Block)
    };
    let mut body = test.body.clone();
    body.rewrite(&mut |node| {
        if is_constant(node) {
            node.effect = None;
        }
    });
    let expects_failure =
        test.marks.iter().any(|mark| mark.kind == MarkKind::Meaning && !mark.node.has_effect(Effect::Patch));
    body.asserts() || expects_failure
}
