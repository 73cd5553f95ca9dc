//! What a new or changed file adds that bears on the tests of other files.

use super::compare::replaced_member;
use crate::proof::code::{Effect, Item, Kind, MarkKind, names};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::{ChangeReview, Edit, Side};
use crate::proof::rules::test_file::{Purpose, TestFile};

pub fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, before: Option<&TestFile>, after: &TestFile) -> Vec<Doubt> {
    let code = after.outline.code;
    let read = |path: &str| (review.read)(Side::Candidate, path);
    if edit.is_new() && code.shadows_code(edit.path(), &read) {
        return vec![Doubt::new(FlagKind::TestChanged, "it takes the place of real code when tests run")];
    }
    let mut doubts = steering(before, after);
    if after.purpose == Purpose::Source {
        return doubts;
    }
    for place in after.items_beyond(before) {
        let item = after.item(place);
        let mut found = |kind, reason| doubts.push(Doubt { line: Some(item.line), ..Doubt::new(kind, reason) });
        let groups: Vec<&Item> = after.outline.groups_around(place).map(|group| after.item(group)).collect();
        let was_there =
            |old: &TestFile| old.items().any(|(_, other)| other.kind == Kind::Helper && other.name == item.name);
        if let Some(reason) = code.reaches_other_files(item, &groups, &read).filter(|_| !before.is_some_and(was_there))
        {
            found(FlagKind::TestChanged, reason);
        }
        if item.marks.iter().any(|mark| mark.kind == MarkKind::Only)
            && !before.is_some_and(|old| was_focused(old, item))
        {
            found(FlagKind::TestSkipped, format!("`{}` is marked to run alone", item.name));
        }
        // A file that had tests is compared with its old version, which finds the same.
        if !before.is_some_and(TestFile::has_tests)
            && let Some(path) = patched_on_loading(after, place)
        {
            found(FlagKind::TestChanged, format!("it replaces `{path}` for every test"));
        }
    }
    doubts
}

fn was_focused(before: &TestFile, item: &Item) -> bool {
    before.items().any(|(_, old)| old.name == item.name && old.marks.iter().any(|mark| mark.kind == MarkKind::Only))
}

fn steering(before: Option<&TestFile>, after: &TestFile) -> Vec<Doubt> {
    let outline = &after.outline;
    if before.is_some_and(|before| only_loses_lines(&before.outline.tree.text, &outline.tree.text)) {
        return Vec::new();
    }
    let steers = |item: &&Item| item.parent == 0 && outline.code.steers_runner(&outline.path, item).is_some();
    let old: Vec<&Item> = before.map_or(Vec::new(), |file| file.outline.items.iter().skip(1).filter(steers).collect());
    let is_new = |item: &&Item| !old.iter().any(|old| old.name == item.name && old.has_same_code(item));
    let doubt = |item: &Item| {
        let reason = outline.code.steers_runner(&outline.path, item)?;
        Some(Doubt { line: Some(item.line), ..Doubt::new(FlagKind::RunnerSettings, reason) })
    };
    outline.items.iter().skip(1).filter(steers).filter(is_new).find_map(doubt).into_iter().collect()
}

fn only_loses_lines(before: &str, after: &str) -> bool {
    let mut old = before.lines();
    after.lines().filter(|line| !line.trim().is_empty()).all(|line| old.any(|kept| kept == line))
}

/// What a statement at the top of a file replaces, of the things that the file imports.
fn patched_on_loading(file: &TestFile, place: usize) -> Option<String> {
    let item = file.item(place);
    if item.kind != Kind::Statement || item.parent != 0 {
        return None;
    }
    let statement = item.body.children.first()?;
    let path = match statement.effect {
        Some(Effect::Patch) if ["setattr", "class_eval", "prepend"].contains(&names::last(&statement.path())) => {
            return Some(statement.leaves().find(|leaf| leaf.text != "setattr")?.text.clone());
        }
        _ => replaced_member(statement)?,
    };
    let is_imported = file.resolve(place, &path).iter().any(|&place| file.item(place).kind == Kind::Import);
    (is_imported || names::sounds_like_assertion(&path) || names::last(&path) == "expect").then_some(path)
}
