//! A file as a list of items, each in its group.

use std::collections::{HashMap, HashSet};

use super::interface::Code;
use super::item::{Item, Kind, Mark};
use super::names;
use super::parse::{Unreadable, parse};
use super::role::{Effect, Role};
use super::tree::Tree;
use crate::base::text::file_name;

/// How many helpers deep an assertion, a skip or a mock is followed.
const MAX_CALL_DEPTH: usize = 3;

/// Parts of the names of files that serve tests.
const SUPPORT_NAMES: [&str; 8] = ["helper", "util", "conf", "setup", "support", "common", "lib", "env"];

#[derive(Clone)]
pub struct Outline {
    pub code: &'static dyn Code,
    pub path: String,
    pub tree: Tree,
    /// In the order of the source, so a group comes before what it holds. The first is the file itself.
    pub items: Vec<Item>,
}

impl Outline {
    pub fn read(code: &'static dyn Code, path: &str, text: &str) -> Result<Self, Unreadable> {
        let code = code.dialect(path, text).unwrap_or(code);
        let tree = parse(code, text)?;
        let file = Item::new(Kind::Group, "", &tree.root).marked(code.file_marks(path, &tree));
        let mut outline = Self { code, path: path.to_owned(), tree, items: Vec::new() };
        outline.add_group(file);
        outline.follow_calls();
        outline.add_scripts();
        Ok(outline)
    }

    fn add_group(&mut self, mut group: Item) {
        let place = self.items.len();
        let statements = std::mem::take(&mut group.body.children);
        group.body.seal();
        self.items.push(group);
        for statement in statements {
            let items = self.code.items(&statement, &self.items[place], &self.path);
            drop(statement);
            for mut item in items {
                item.parent = place;
                match item.kind {
                    Kind::Group => self.add_group(item),
                    Kind::Marks => self.items[place].marks.append(&mut item.marks),
                    _ => self.items.push(item),
                }
            }
        }
    }

    /// Gives a call of one of the file's own helpers the effect that the helper has.
    fn follow_calls(&mut self) {
        let mut known = 0;
        for _ in 0..MAX_CALL_DEPTH {
            let mut effects = HashMap::new();
            for helper in self.items.iter().filter(|item| item.kind == Kind::Helper) {
                let telling = [Effect::Skip, Effect::Patch].into_iter().find(|&effect| helper.body.has_effect(effect));
                if let Some(effect) = helper.body.asserts().then_some(Effect::Check).or(telling) {
                    effects.insert(helper.name.clone(), effect);
                }
            }
            if effects.len() == known {
                return;
            }
            known = effects.len();
            for item in &mut self.items {
                item.rewrite(&mut |node| {
                    if node.role == Role::Call && node.effect.is_none() {
                        let path = node.path();
                        node.effect =
                            effects.get(path.trim_start_matches("self.").trim_start_matches("this.")).copied();
                    }
                });
            }
        }
    }

    fn add_scripts(&mut self) {
        // A file that is named as a test and has none passes by running to its end.
        let name = file_name(&self.path).to_lowercase();
        let is_named = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let is_one_test = is_named(&["test", "spec"])
            && !is_named(&SUPPORT_NAMES)
            && self.items.iter().all(|item| item.kind != Kind::Test);
        let asserting = self
            .items
            .iter()
            .filter(|item| item.kind == Kind::Statement && (item.body.asserts() || (is_one_test && item.parent == 0)));
        let groups: HashSet<usize> = asserting.map(|item| item.parent).collect();
        let mut scripts: Vec<Item> = Vec::new();
        let mut script_of = HashMap::new();
        for item in &self.items {
            if matches!(item.kind, Kind::Statement | Kind::Variable) && groups.contains(&item.parent) {
                let place = *script_of.entry(item.parent).or_insert_with(|| {
                    let mut script = Item::with_body(Kind::Script, "", &item.body, None);
                    script.parent = item.parent;
                    scripts.push(script);
                    scripts.len() - 1
                });
                scripts[place].body.children.extend(item.body.children.iter().cloned());
            }
        }
        for mut script in scripts {
            script.body.seal();
            self.items.push(script);
        }
    }

    /// The places of the groups around an item, innermost first.
    pub fn groups_around(&self, place: usize) -> impl Iterator<Item = usize> {
        let outward = |&place: &usize| (place != 0).then(|| self.items[place].parent);
        std::iter::successors(outward(&place), outward)
    }

    /// An item's own marks, and those of the groups around it.
    pub fn marks_on(&self, place: usize) -> impl Iterator<Item = &Mark> {
        [place].into_iter().chain(self.groups_around(place)).flat_map(|place| &self.items[place].marks)
    }

    /// The names of the groups around an item, and its own.
    pub fn full_name(&self, place: usize) -> String {
        let places = [place].into_iter().chain(self.groups_around(place));
        let mut names: Vec<&str> = places.map(|place| self.items[place].name.as_str()).collect();
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join(" > ")
    }

    /// Whether an item of a source file exists only in test builds.
    pub fn is_inline_test(&self, place: usize) -> bool {
        [place].into_iter().chain(self.groups_around(place)).any(|place| self.items[place].is_for_tests)
    }

    /// The places of the items that bear on tests. In a source file, an item that takes an assertion's name does too.
    pub fn test_items(&self, is_test_file: bool) -> Vec<usize> {
        let bears_on_tests = |&place: &usize| {
            let item = &self.items[place];
            let hides_assertion = self.code.has_inline_tests()
                && item.binds.iter().any(|name| name.ends_with('!') && names::sounds_like_assertion(name));
            is_test_file || self.is_inline_test(place) || hides_assertion
        };
        (1..self.items.len()).filter(bears_on_tests).collect()
    }
}
