//! Compares what tests rely on: the meaning of each name that they use, and the hooks that run around them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::super::test_file::{TestFile, free_paths};
use super::alignment::{self, Budget};
use super::finding::{Finding, Harm, Located};
use super::items::{self, Terms};
use super::mooting::{self, Ahead};
use super::others::Others;
use super::rows;
use super::statements::Strictness;
use crate::proof::code::{Item, Kind, Role, Scoping, names};
use crate::proof::rules::flag::{Doubt, FlagKind};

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
        self.follow_shared();
        for (old, new, mut paths) in std::mem::take(&mut self.moves).into_values() {
            let surroundings = self.before.surroundings(old.place);
            paths.extend(surroundings.iter().flat_map(|&place| free_paths(self.before.item(place))));
            let paths = self.compare_names(old, new, paths);
            self.compare_wildcards(old, new, &paths);
            self.compare_surroundings(old, new, &paths);
        }
        self.doubts
    }

    /// Other files may use any helper of this one, so each is compared even if no test here names it.
    fn follow_shared(&mut self) {
        let (before, after) = (self.before, self.after);
        let is_shared = |item: &Item| match item.kind {
            Kind::Helper | Kind::Fixture => true,
            Kind::Hook => !before.has_tests(),
            Kind::Variable => !before.has_tests() || self.tables.contains(&item.name),
            _ => false,
        };
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, _) in
            after.items().filter(|(_, item)| !matches!(item.kind, Kind::Import | Kind::Group | Kind::Test))
        {
            by_name.entry(after.outline.full_name(place)).or_default().push(place);
        }
        let shared: Vec<usize> = before
            .items()
            .filter(|(place, item)| is_shared(item) && !before.is_replaced(*place))
            .map(|(place, _)| place)
            .collect();
        for place in shared {
            let old = Located { file: before, place };
            let Some(places) = by_name.get(&before.outline.full_name(place)) else {
                if old.item().kind == Kind::Hook && old.item().body.asserts() {
                    self.doubts
                        .push(Doubt::new(FlagKind::TestChanged, format!("{}, which asserts, is gone", old.title())));
                }
                continue;
            };
            let new = self.counterpart(old, after, places);
            if old.item().kind != Kind::Hook {
                self.compare_definitions(old, new);
            }
            if !before.has_tests() || old.item().body.asserts() {
                self.follow(old, new);
            }
        }
    }

    /// Of several definitions of a name, the one that an old one became.
    fn counterpart(&self, old: Located<'_>, file: &'f TestFile, places: &[usize]) -> Located<'f> {
        let signature = |item: &Item| item.parameters.as_ref().map(|list| list.digest);
        let live = places.iter().filter(|&&place| !file.is_replaced(place));
        let same = live.clone().find(|&&place| file.item(place).has_same_code(old.item()));
        let same = same.or_else(|| live.clone().find(|&&place| signature(file.item(place)) == signature(old.item())));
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
                self.compare_meanings(&path, None, Located { file: new.file, place }, old);
            }
            for &place in meant.iter().filter(|&&place| followed.insert(place)) {
                let definition = Located { file: old.file, place };
                let now = (!means.is_empty()).then(|| self.counterpart(definition, new.file, means));
                if definition.item().kind == Kind::Import {
                    if let Some(now) = now {
                        self.compare_meanings(&path, Some(definition), now, old);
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
        let provides_rows = self.tables.contains(&item.name) || gives_cases || is_map;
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

    /// A path that came from an import, or from outside the file, has this meaning now.
    fn compare_meanings(&mut self, path: &str, import: Option<Located<'f>>, now: Located<'f>, test: Located<'f>) {
        let code = now.file.outline.code;
        let item = now.item();
        let source = &item.name;
        let is_harmless = match (import.map(|import| &import.item().name), item.kind) {
            (Some(old), Kind::Import) => {
                old == source
                    || (code.is_well_known(source) && names::last(old) == names::last(source))
                    || self.has_moved(path)
            }
            (None, Kind::Import) => {
                let came_by_wildcard = wildcards(test).any(|wildcard| {
                    names::is_within(source, &wildcard.name)
                        || ["super", "crate"].contains(&names::first(&wildcard.name))
                            && ["super", "crate"].contains(&names::first(source))
                });
                came_by_wildcard
                    || code.is_well_known(source)
                    || test.file.outline.path != now.file.outline.path && self.is_own_module(source)
            }
            (_, Kind::Test) => true,
            _ => self.others.held_before().any(|old| {
                old.item().name == item.name && old.item().kind == item.kind && old.item().has_same_code(item)
            }),
        };
        if is_harmless {
            return;
        }
        let name = item.binds.iter().find(|name| names::is_within(path, name)).map_or(path, String::as_str);
        let how = if item.kind == Kind::Import { "is now imported from elsewhere" } else { "is redefined" };
        self.doubts.push(Doubt {
            line: (now.file.outline.path == self.after.outline.path).then_some(item.line),
            before: import.map(|import| import.file.quote(&import.item().span)),
            after: Some(now.file.quote(&item.span)),
            ..Doubt::new(FlagKind::TestChanged, format!("`{name}`, which tests use, {how}"))
        });
    }

    /// Whether a helper of this name went, unchanged, from one changed test file to another.
    fn has_moved(&self, path: &str) -> bool {
        let is_it = |other: &Located<'_>| other.item().kind != Kind::Import && other.item().name == names::first(path);
        let mut gained = self.others.gained().filter(is_it).peekable();
        gained.peek().is_some()
            && gained.all(|new| self.others.held_before().filter(is_it).any(|old| old.item().has_same_code(new.item())))
    }

    /// A test that leaves a source file must import what stood beside it.
    fn is_own_module(&self, source: &str) -> bool {
        let is_defined = |item: &Item| item.binds.iter().any(|name| name == names::last(source));
        self.before.outline.items.iter().any(is_defined)
    }

    /// A new wildcard import may take over any name that the file does not define.
    fn compare_wildcards(&mut self, old: Located<'f>, new: Located<'f>, paths: &BTreeSet<String>) {
        let code = new.file.outline.code;
        let is_new = |wildcard: &&Item| {
            !code.is_well_known(&wildcard.name) && wildcards(old).all(|old| old.name != wildcard.name)
        };
        let imports = || new.file.outline.items.iter().filter(|item| item.kind == Kind::Import);
        let is_lost = |wildcard: &Item| {
            !code.is_well_known(&wildcard.name)
                && !imports().any(|import| names::is_within(&import.name, &wildcard.name))
        };
        for wildcard in wildcards(new).filter(is_new) {
            let takes_a_place = wildcards(old).any(is_lost);
            let is_used = |name: &String| paths.iter().any(|path| names::is_within(path, name));
            let is_fake = |other: &Located<'_>| {
                let is_new = !self.others.held_before().any(|held| held.item().name == other.item().name);
                !matches!(other.item().kind, Kind::Import | Kind::Test)
                    && other.item().binds.iter().any(is_used)
                    && is_new
            };
            let mut here =
                new.file.items_beyond(Some(self.before)).into_iter().map(|place| Located { file: new.file, place });
            let is_here = new.file.outline.path == self.after.outline.path;
            if (is_here && (code.scoping() == Scoping::Dynamic || takes_a_place || here.any(|item| is_fake(&item))))
                || self.others.gained().any(|other| is_fake(&other) && other.file.outline.path != new.file.outline.path)
            {
                self.doubts.push(Doubt {
                    line: is_here.then_some(wildcard.line),
                    after: Some(new.file.quote(&wildcard.span)),
                    ..Doubt::new(FlagKind::TestChanged, "a new import can replace names that tests use")
                });
            }
        }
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

fn wildcards(test: Located<'_>) -> impl Iterator<Item = &Item> {
    let groups: HashSet<usize> = test.file.outline.groups_around(test.place).collect();
    let imports = test.file.outline.items.iter().filter(|item| item.kind == Kind::Import);
    imports.filter(move |item| item.binds.is_empty() && groups.contains(&item.parent))
}
