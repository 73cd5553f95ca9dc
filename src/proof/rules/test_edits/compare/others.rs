//! The other changed files, into which a test or a helper may have moved.

use std::cell::OnceCell;
use std::rc::Rc;

use super::super::readings::reader_of;
use super::definitions;
use super::finding::Located;
use crate::proof::code::Kind;
use crate::proof::rules::parsed::{Definitions, Reading};
use crate::proof::rules::review::{ChangeReview, Side};
use crate::proof::rules::test_file::{Purpose, TestFile};

type Search<'a> = &'a dyn Fn() -> Vec<Rc<Reading>>;

/// They are read only once something is missed.
pub struct Others<'a> {
    source: Option<(&'a ChangeReview<'a>, Search<'a>)>,
    /// Each with the places of the items that it gained.
    files: OnceCell<Vec<(Rc<Reading>, Vec<usize>)>>,
}

impl<'a> Others<'a> {
    pub fn new(review: &'a ChangeReview<'a>, search: Search<'a>) -> Self {
        Self { source: Some((review, search)), files: OnceCell::new() }
    }

    pub fn none() -> Self {
        Self { source: None, files: OnceCell::new() }
    }

    pub fn definitions(&self) -> Option<&'a Definitions> {
        self.source.map(|(review, _)| definitions::of(review))
    }

    fn files(&self) -> &[(Rc<Reading>, Vec<usize>)] {
        self.files.get_or_init(|| {
            let Some((review, search)) = self.source else {
                return Vec::new();
            };
            let with_gains = |reading: Rc<Reading>| {
                let (before, after) = reading.both()?;
                let is_new = before.outline.tree.text.trim().is_empty();
                let is_live = !is_new || is_built(review, &after.outline.path, None);
                let gained = if is_live { after.items_beyond(Some(before)) } else { Vec::new() };
                Some((reading, gained))
            };
            search().into_iter().filter_map(with_gains).collect()
        })
    }

    /// The items that other files gained or that changed there.
    pub fn gained(&self) -> impl Iterator<Item = Located<'_>> {
        let files = self.files().iter().filter_map(|(reading, places)| Some((reading.after.as_ref().ok()?, places)));
        files.flat_map(|(file, places)| places.iter().map(move |&place| Located { file, place }))
    }

    /// The items that other files held on the base.
    pub fn held_before(&self) -> impl Iterator<Item = Located<'_>> {
        let files = self.files().iter().filter_map(|(reading, _)| reading.before.as_ref().ok());
        files.flat_map(|file| file.places.iter().map(move |&place| Located { file, place }))
    }
}

/// Whether a file needs no declaration to be built, or a changed file other than `except` has one for it.
pub fn is_built(review: &ChangeReview<'_>, path: &str, except: Option<&str>) -> bool {
    let Some((code, name)) = reader_of(path).and_then(|code| Some((code, code.module_name(path)?))) else {
        return true;
    };
    let declares_it = |parent: &str| {
        let read = TestFile::read(code, parent, &(review.read)(Side::Candidate, parent), Purpose::Source);
        read.is_ok_and(|file| {
            file.outline
                .items
                .iter()
                .any(|item| item.kind == Kind::Module && item.name == name && item.marks.is_empty())
        })
    };
    let is_parent =
        |other: &&str| Some(*other) != except && code.module_files(other, name).iter().any(|file| file == path);
    let mut parents = review.changes.iter().map(|change| change.path.as_str()).filter(is_parent);
    // `a.rs` may become `a/mod.rs` with no change to its parent.
    let took_a_place = || {
        let mut deleted = review.changes.iter().filter(|change| change.blob.is_none());
        except.is_none()
            && deleted.any(|change| change.path.as_str().replace("/mod.rs", ".rs") == path.replace("/mod.rs", ".rs"))
    };
    parents.any(declares_it) || took_a_place()
}
