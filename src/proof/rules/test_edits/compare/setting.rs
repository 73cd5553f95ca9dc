//! Compares what tests rely on: the meaning of each name that they use, and the hooks that run around them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::alignment::{self, Budget};
use super::finding::{Finding, Harm, Located};
use super::items::{self, Terms};
use super::mooting::{self, Ahead};
use super::others::Others;
use super::strictness::Strictness;
use super::{imports, rows};
use crate::proof::code::{Item, Kind, Node, Role, Scoping, names};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::test_file::{TestFile, free_paths};

/// An old group, and the file and group that its tests are in now.
type Move<'f> = (usize, &'f str, usize);

pub struct Comparison<'f> {
    before: &'f TestFile,
    after: &'f TestFile,
    others: &'f Others<'f>,
    budget: &'f Budget,
    tables: HashSet<String>,
    /// For each move, its first test on each side and the paths that its tests use.
    moves: BTreeMap<Move<'f>, (Located<'f>, Located<'f>, BTreeSet<String>)>,
    /// The old definitions that were compared, each with the file and place of what it became.
    compared: HashSet<(usize, &'f str, usize)>,
    doubts: Vec<Doubt>,
}

impl<'f> Comparison<'f> {
    pub fn new(before: &'f TestFile, after: &'f TestFile, others: &'f Others<'f>, budget: &'f Budget) -> Self {
        let tables = rows::tables(before.items().map(|(_, item)| item));
        Self {
            before,
            after,
            others,
            budget,
            tables,
            moves: BTreeMap::new(),
            compared: HashSet::new(),
            doubts: Vec::new(),
        }
    }

    /// Notes that an old test, or a helper that other files may use, became this one.
    pub fn follow(&mut self, old: Located<'f>, new: Located<'f>) {
        let key = (old.item().parent, new.file.outline.path.as_str(), new.item().parent);
        let (_, _, paths) = self.moves.entry(key).or_insert((old, new, BTreeSet::new()));
        let still_used = free_paths(new.item());
        paths.extend(free_paths(old.item()).into_iter().filter(|path| still_used.contains(path)));
        for mark in old.file.outline.marks_on(old.item().parent) {
            paths.extend(names::used(&mark.node));
        }
    }

    pub fn finish(mut self) -> Vec<Doubt> {
        let shared = self.follow_shared();
        for (old, new, mut paths) in std::mem::take(&mut self.moves).into_values() {
            let surroundings = self.before.surroundings(old.place);
            paths.extend(surroundings.iter().flat_map(|&place| free_paths(self.before.item(place))));
            let paths = self.compare_names(old, new, paths);
            self.doubts.extend(imports::compare_wildcards(old, new, &paths, self.others));
            self.compare_surroundings(old, new, &paths);
        }
        let done: HashSet<usize> = self.compared.iter().map(|(place, ..)| *place).collect();
        for (old, new) in shared.into_iter().filter(|(old, _)| !done.contains(&old.place)) {
            self.compare_definitions(old, new);
        }
        self.doubts
    }

    /// Other files may use any helper or variable of this one. Gives each that is still here, with what it became.
    fn follow_shared(&mut self) -> Vec<(Located<'f>, Located<'f>)> {
        let before = self.before;
        let has_tests = before.has_tests();
        let scripts: HashSet<usize> =
            before.items().filter(|(_, item)| item.kind == Kind::Script).map(|(_, item)| item.parent).collect();
        let is_shared = |item: &Item| match item.kind {
            Kind::Helper | Kind::Fixture => true,
            Kind::Hook => !has_tests,
            Kind::Variable => !scripts.contains(&item.parent),
            _ => false,
        };
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, _) in
            self.after.items().filter(|(_, item)| !matches!(item.kind, Kind::Import | Kind::Group | Kind::Test))
        {
            by_name.entry(self.after.outline.full_name(place)).or_default().push(place);
        }
        let mut shared = Vec::new();
        for (place, item) in before.items().filter(|(place, item)| is_shared(item) && !before.is_replaced(*place)) {
            let old = Located { file: before, place };
            let Some(places) = by_name.get(&before.outline.full_name(place)) else {
                if item.body.asserts() && self.is_lost_unasked(old) {
                    self.doubts
                        .push(Doubt::new(FlagKind::TestDeleted, format!("{}, which asserts, is gone", old.title())));
                }
                continue;
            };
            let new = self.counterpart(old, self.after, places);
            if item.kind != Kind::Hook {
                shared.push((old, new));
            }
            if !has_tests || item.body.asserts() {
                self.follow(old, new);
            }
        }
        shared
    }

    /// Whether something is gone that no changed file named, so that a runner may have found it by itself.
    fn is_lost_unasked(&self, old: Located<'f>) -> bool {
        let name = names::last(&old.item().name);
        let names_it = |item: &Item| {
            let is_use = |leaf: &Node| leaf.text == name && !leaf.binds;
            self.budget.spend(item.span.len() / 16)
                && !std::ptr::eq(item, old.item())
                && item.parts().flat_map(Node::leaves).any(is_use)
        };
        let is_the_same = |item: &Item| item.body.digest == old.item().body.digest;
        !self.before.items().any(|(_, item)| names_it(item))
            && !self.after.items().any(|(_, item)| is_the_same(item))
            && self.moved(old).is_none()
            && !self.others.held_before().any(|other| names_it(other.item()))
    }

    /// Of several definitions of a name, the one that an old one became.
    fn counterpart(&self, old: Located<'_>, file: &'f TestFile, places: &[usize]) -> Located<'f> {
        let signature = |item: &Item| item.parameters.as_ref().map(|list| list.digest);
        let live = places.iter().filter(|&&place| !file.is_replaced(place));
        let same = live
            .clone()
            .find(|&&place| file.item(place).has_same_code(old.item()) && file.item(place).name == old.item().name);
        let same = same.or_else(|| {
            live.clone()
                .find(|&&place| signature(old.item()).is_some() && signature(file.item(place)) == signature(old.item()))
        });
        let nearest = || {
            alignment::by_likeness(&old.item().body, live.map(|&place| (place, &file.item(place).body)), self.budget)
                .first()
                .map(|best| best.0)
        };
        Located { file, place: same.copied().or_else(nearest).unwrap_or(places[0]) }
    }

    /// Follows each path to its definition on both sides, and on from there. Gives every path that was reached.
    fn compare_names(&mut self, old: Located<'f>, new: Located<'f>, paths: BTreeSet<String>) -> BTreeSet<String> {
        let mut pending: Vec<String> = paths.iter().cloned().collect();
        let mut reached = paths;
        let mut followed = HashSet::new();
        while let Some(path) = pending.pop() {
            let meant = old.file.resolve(old.place, &path);
            let means = new.file.resolve(new.place, &path);
            if meant.is_empty()
                && let Some(&place) = means.last()
            {
                let now = Located { file: new.file, place };
                self.doubts.extend(imports::compare_meanings(&path, None, now, old, self.others));
            }
            for &place in meant.iter().filter(|&&place| followed.insert(place)) {
                let definition = Located { file: old.file, place };
                let now = (!means.is_empty()).then(|| self.counterpart(definition, new.file, means));
                if definition.item().kind == Kind::Import {
                    if let Some(now) = now {
                        self.doubts.extend(imports::compare_meanings(&path, Some(definition), now, old, self.others));
                    }
                    continue;
                }
                let Some(now) = now.filter(|now| now.item().kind != Kind::Import).or_else(|| self.moved(definition))
                else {
                    self.note_lost(definition, now);
                    continue;
                };
                if old.item().kind != Kind::Script
                    || definition.item().parent != old.item().parent
                    || definition.item().kind != Kind::Variable
                {
                    self.compare_definitions(definition, now);
                }
                let still_used = free_paths(now.item());
                let further = free_paths(definition.item()).into_iter().filter(|path| still_used.contains(path));
                if now.file.outline.path == new.file.outline.path {
                    pending.extend(further.filter(|path| reached.insert(path.clone())));
                }
            }
        }
        reached
    }

    fn moved(&self, old: Located<'f>) -> Option<Located<'f>> {
        let is_it = |other: &Located<'_>| other.item().kind == old.item().kind && other.item().name == old.item().name;
        let here = self.after.places.iter().map(|&place| Located { file: self.after, place });
        here.clone().find(is_it).or_else(|| self.others.gained().find(is_it))
    }

    /// A definition that tests still use now comes from somewhere that cannot be seen.
    fn note_lost(&mut self, old: Located<'f>, now: Option<Located<'f>>) {
        let item = old.item();
        if item.body.asserts() || (item.kind == Kind::Variable && item.body.values().next().is_some()) {
            let line = now.filter(|now| now.file.outline.path == self.after.outline.path).map(|now| now.item().line);
            let reason = format!("{}, which tests use, now comes from elsewhere", old.title());
            self.doubts.push(Doubt {
                line,
                before: Some(old.file.quote(&item.span)),
                ..Doubt::new(FlagKind::TestChanged, reason)
            });
        }
    }

    fn compare_definitions(&mut self, old: Located<'f>, new: Located<'f>) {
        if !self.compared.insert((old.place, &new.file.outline.path, new.place))
            || matches!(old.item().kind, Kind::Group | Kind::Test)
        {
            return;
        }
        let item = old.item();
        if item.has_same_code(new.item()) {
            return;
        }
        // A fixture that no test names, as JUnit's `@Parameters`, gives cases.
        let gives_cases = item.kind == Kind::Fixture
            && old.file.outline.code.scoping() == Scoping::Declared
            && !self.is_parameter(&item.name);
        let is_map =
            item.kind == Kind::Variable && rows::is_only_looked_up(item, self.before.items().map(|(_, item)| item));
        let is_table =
            self.tables.contains(&item.name) || (item.name == "GetEnumerator" && item.body.mentions("yield"));
        let provides_rows = is_table || gives_cases || is_map;
        let is_data = item.kind == Kind::Variable
            && (item.body.values().next().is_some() || new.item().body.values().next().is_some());
        let strictness = if is_data || (provides_rows && item.body.walk().any(|node| node.role == Role::List)) {
            Strictness::All
        } else {
            Strictness::Values
        };
        let terms = Terms { strictness, provides_rows, tests: None, budget: self.budget };
        self.note(items::compare(old, new, terms), old, new);
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.before.items().any(|(_, item)| item.parameters.as_ref().is_some_and(|list| list.mentions(name)))
    }

    fn note(&mut self, findings: Vec<Finding>, old: Located<'_>, new: Located<'_>) {
        self.doubts.extend(findings.iter().map(|finding| finding.doubt(old, new, self.after)));
    }

    fn compare_surroundings(&mut self, old: Located<'f>, new: Located<'f>, paths: &BTreeSet<String>) {
        let around = |test: Located<'f>| -> Vec<Located<'f>> {
            let places = test.file.surroundings(test.place).into_iter().map(|place| Located { file: test.file, place });
            // A script's own statements were compared in their order.
            places.filter(|other| other.item().kind == Kind::Hook || test.item().kind != Kind::Script).collect()
        };
        let (lost, mut gained) = alignment::without_equals(around(old), around(new), |hook| hook.item().body.digest);
        for hook in lost.into_iter().filter(|hook| hook.item().kind == Kind::Hook) {
            let alike = gained.iter().enumerate().filter(|(_, other)| other.item().kind == Kind::Hook);
            let ranked = alignment::by_likeness(
                &hook.item().body,
                alike.map(|(place, other)| (place, &other.item().body)),
                self.budget,
            );
            let nearest = ranked
                .into_iter()
                .find(|&(place, likeness)| gained[place].item().name == hook.item().name || likeness >= 60);
            if let Some((place, _)) = nearest {
                let now = gained.remove(place);
                let terms = Terms {
                    strictness: Strictness::Values,
                    provides_rows: false,
                    tests: Some(paths),
                    budget: self.budget,
                };
                self.note(items::compare(hook, now, terms), hook, now);
            } else if hook.item().body.asserts() {
                self.doubts
                    .push(Doubt::new(FlagKind::TestChanged, format!("{}, which asserts, is gone", hook.title())));
            }
        }
        for added in gained {
            let mut ahead = Ahead::new(new.file.outline.code.scoping(), Some(paths));
            if added.item().kind == Kind::Hook {
                ahead.blocks.push(&[]);
            } else {
                ahead.in_function = added.item().span.start < new.item().span.start;
            }
            let body = &added.item().body;
            let harm = |statement| {
                Some(Finding::added(mooting::harm_of(statement, &ahead, &|_| false, self.budget)?, statement))
            };
            let mut findings: Vec<Finding> = body.children.iter().filter_map(harm).collect();
            if body.effect.is_some() {
                findings.push(Finding::added(Harm::Mocks, body));
            }
            self.note(findings, old, new);
        }
    }
}
