//! Finds what became of each old test, though it was renamed, moved or edited.

use std::collections::{HashMap, HashSet, VecDeque};

use super::alignment::{self, Budget};
use super::finding::{Finding, Located};
use super::items::{self, Terms};
use super::others::Others;
use super::strictness::Strictness;
use crate::proof::code::Kind;
use crate::proof::rules::test_file::TestFile;

/// How many of the most alike tests are tried as what an old one became.
const MOST_TRIED: usize = 5;
/// Less alike than this, out of 100, a test of another name is not what an old one became.
const LEAST_LIKENESS: usize = 60;

const LEAST_LIKENESS_ELSEWHERE: usize = 85;

pub struct Pair<'f> {
    pub new: Located<'f>,
    pub findings: Vec<Finding>,
}

/// Each old test, and what it became unless it is gone.
pub fn tests<'f>(
    before: &'f TestFile,
    after: &'f TestFile,
    others: &'f Others<'_>,
    strictness: Strictness,
    budget: &Budget,
) -> Vec<(Located<'f>, Option<Pair<'f>>)> {
    let mut search = Search {
        pairs: before.tests().map(|place| (Located { file: before, place }, None)).collect(),
        offered: after.tests().map(|place| Located { file: after, place }).collect(),
        taken: HashSet::new(),
        terms: Terms { strictness, provides_rows: false, tests: None, budget },
    };
    let full_name = |test: Located<'_>| test.file.outline.full_name(test.place);
    let code = |test: Located<'_>| test.item().parts().map(|part| part.digest).collect::<Vec<u64>>();
    let marks =
        |test: Located<'_>| test.file.outline.marks_on(test.place).map(|mark| mark.node.digest).collect::<Vec<u64>>();
    search.by_key(|test| (full_name(test), code(test), marks(test)), Findings::Allowed);
    search.by_key(|test| (full_name(test), marks(test)), Findings::None);
    search.by_key(|test| (full_name(test), code(test)), Findings::None);
    search.by_key(full_name, Findings::None);
    search.by_key(code, Findings::None);
    search.by_likeness(Findings::None);
    if search.pairs.iter().any(|(_, pair)| pair.is_none()) {
        // A test that is still here under its own name did not move, unless all of it is found elsewhere.
        let here = search.offered.len();
        let is_test = |other: &Located<'_>| matches!(other.item().kind, Kind::Test | Kind::Script);
        search.offered.extend(others.gained().filter(is_test));
        if search.offered.len() > here {
            search.by_key(|test| (test.item().name.clone(), code(test)), Findings::None);
            search.by_likeness(Findings::None);
        }
    }
    search.by_key(full_name, Findings::Allowed);
    search.by_key(code, Findings::Allowed);
    search.by_likeness(Findings::Allowed);
    search.pairs
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Findings {
    None,
    Allowed,
}

struct Search<'f, 't> {
    pairs: Vec<(Located<'f>, Option<Pair<'f>>)>,
    offered: Vec<Located<'f>>,
    /// Places in `offered`.
    taken: HashSet<usize>,
    terms: Terms<'t>,
}

impl<'f> Search<'f, '_> {
    fn unpaired(&self) -> Vec<usize> {
        (0..self.pairs.len()).filter(|&index| self.pairs[index].1.is_none()).collect()
    }

    fn free(&self) -> impl Iterator<Item = (usize, Located<'f>)> {
        self.offered.iter().copied().enumerate().filter(|(place, _)| !self.taken.contains(place))
    }

    fn by_key<K: std::hash::Hash + Eq>(&mut self, key: impl Fn(Located<'_>) -> K, findings: Findings) {
        let mut by_key: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (place, test) in self.free() {
            by_key.entry(key(test)).or_default().push_back(place);
        }
        for index in self.unpaired() {
            let old = self.pairs[index].0;
            let Some(places) = by_key.get_mut(&key(old)) else {
                continue;
            };
            // Of several with one name, the most alike is tried first.
            let same = places
                .iter()
                .enumerate()
                .take(MOST_TRIED * 10)
                .map(|(turn, &place)| (turn, &self.offered[place].item().body));
            let is_plain = places
                .front()
                .is_none_or(|&first| places.len() == 1 || self.offered[first].item().has_same_code(old.item()));
            let turn = if is_plain {
                0
            } else {
                alignment::by_likeness(&old.item().body, same, self.terms.budget).first().map_or(0, |best| best.0)
            };
            if places.get(turn).is_some_and(|&place| self.try_pair(index, place, findings)) {
                places.remove(turn);
            }
        }
    }

    fn by_likeness(&mut self, findings: Findings) {
        for index in self.unpaired() {
            let old = self.pairs[index].0.item();
            let ranked = alignment::by_likeness(
                &old.body,
                self.free().map(|(place, test)| (place, &test.item().body)),
                self.terms.budget,
            );
            for (place, likeness) in ranked.into_iter().take(MOST_TRIED) {
                let is_here = self.offered[place].file.outline.path == self.pairs[index].0.file.outline.path;
                let is_near = likeness >= if is_here { LEAST_LIKENESS } else { LEAST_LIKENESS_ELSEWHERE }
                    || self.offered[place].item().name == old.name;
                if (is_near || findings == Findings::None) && self.try_pair(index, place, findings) {
                    break;
                }
            }
        }
    }

    fn try_pair(&mut self, index: usize, place: usize, allowed: Findings) -> bool {
        let new = self.offered[place];
        let findings = items::compare(self.pairs[index].0, new, self.terms);
        if allowed == Findings::None && !findings.is_empty() {
            return false;
        }
        self.taken.insert(place);
        self.pairs[index].1 = Some(Pair { new, findings });
        true
    }
}
