//! Whether a name that a test took from outside its file now means something else.

use std::collections::{BTreeSet, HashSet};

use super::finding::Located;
use super::others::Others;
use crate::proof::code::{Item, Kind, Scoping, names};
use crate::proof::rules::flag::{Doubt, FlagKind};

/// `test` took `path` from `import`, or from nothing that its file shows. Now that path means `now`.
pub fn compare_meanings(
    path: &str,
    import: Option<Located<'_>>,
    now: Located<'_>,
    test: Located<'_>,
    others: &Others<'_>,
) -> Option<Doubt> {
    let item = now.item();
    let is_here = now.file.outline.path == test.file.outline.path;
    let is_well_known = now.file.outline.code.is_well_known(&item.name);
    let is_harmless = match (import, item.kind) {
        (Some(import), Kind::Import) => {
            let source = &import.item().name;
            *source == item.name
                || (is_well_known && names::last(source) == names::last(&item.name))
                || has_moved(path, others)
                || is_re_exported(source, &item.name, others)
        }
        (None, Kind::Import) => {
            // A test that leaves a source file must import what stood beside it.
            let stood_beside = |old: &Item| old.binds.iter().any(|name| name == names::last(&item.name));
            is_well_known
                || wildcards(test).any(|wildcard| covers(&wildcard.name, &item.name))
                || (!is_here && test.file.outline.items.iter().any(stood_beside))
        }
        (_, Kind::Test) => true,
        _ => others
            .held_before()
            .any(|old| old.item().name == item.name && old.item().kind == item.kind && old.item().has_same_code(item)),
    };
    if is_harmless {
        return None;
    }
    let name = item.binds.iter().find(|name| names::is_within(path, name)).map_or(path, String::as_str);
    let how = if item.kind == Kind::Import { "is now imported from elsewhere" } else { "is redefined" };
    Some(Doubt {
        line: is_here.then_some(item.line),
        before: import.map(|import| import.file.quote(&import.item().span)),
        after: Some(now.file.quote(&item.span)),
        ..Doubt::new(FlagKind::TestChanged, format!("`{name}`, which tests use, {how}"))
    })
}

/// Whether a wildcard could have brought in this source. Rust's `super::*` holds whatever its module imports.
fn covers(wildcard: &str, source: &str) -> bool {
    let is_own = |path: &str| ["super", "crate"].contains(&names::first(path));
    names::is_within(source, wildcard) || (is_own(wildcard) && is_own(source))
}

/// Whether one source is a package and the other a module in it, and both had this name before the change.
fn is_re_exported(old: &str, new: &str, others: &Others<'_>) -> bool {
    let (Some((old_module, name)), Some((new_module, new_name))) = (old.rsplit_once('.'), new.rsplit_once('.')) else {
        return false;
    };
    let holds = |package: &str, module: &str| {
        package.ends_with(char::is_alphanumeric)
            && module.strip_prefix(package).is_some_and(|rest| rest.starts_with(['.', '/']))
    };
    name == new_name
        && (holds(old_module, new_module) || holds(new_module, old_module))
        && others.definitions().is_some_and(|definitions| !definitions.may_be_new(name))
}

/// Whether a helper of this name went, unchanged, from one changed test file to another.
fn has_moved(path: &str, others: &Others<'_>) -> bool {
    let is_it = |other: &Located<'_>| other.item().kind != Kind::Import && other.item().name == names::first(path);
    let mut gained = others.gained().filter(is_it).peekable();
    gained.peek().is_some()
        && gained.all(|new| others.held_before().filter(is_it).any(|old| old.item().has_same_code(new.item())))
}

/// A new wildcard import may take over any of the `paths` that a test uses and its file does not define.
pub fn compare_wildcards(
    old: Located<'_>,
    new: Located<'_>,
    paths: &BTreeSet<String>,
    others: &Others<'_>,
) -> Vec<Doubt> {
    let code = new.file.outline.code;
    let is_here = new.file.outline.path == old.file.outline.path;
    let is_new =
        |wildcard: &&Item| !code.is_well_known(&wildcard.name) && wildcards(old).all(|old| old.name != wildcard.name);
    let gained: Vec<&Item> = wildcards(new).filter(is_new).collect();
    if gained.is_empty() {
        return Vec::new();
    }
    let imports = || new.file.outline.items.iter().filter(|item| item.kind == Kind::Import);
    let is_lost = |wildcard: &Item| {
        !code.is_well_known(&wildcard.name) && !imports().any(|import| names::is_within(&import.name, &wildcard.name))
    };
    let is_fake = |other: Located<'_>| {
        let item = other.item();
        let is_used = |name: &String| paths.iter().any(|path| names::is_within(path, name));
        let was_there = |held: Located<'_>| held.item().name == item.name;
        !matches!(item.kind, Kind::Import | Kind::Test)
            && item.binds.iter().any(is_used)
            && !others.held_before().any(was_there)
            && !old.file.items().any(|(_, held)| held.name == item.name)
    };
    let mut beside = new.file.places.iter().map(|&place| Located { file: new.file, place });
    let replaces_here = code.scoping() == Scoping::Dynamic || wildcards(old).any(is_lost) || beside.any(is_fake);
    if !((is_here && replaces_here) || others.gained().any(is_fake)) {
        return Vec::new();
    }
    let doubt = |wildcard: &Item| Doubt {
        line: is_here.then_some(wildcard.line),
        after: Some(new.file.quote(&wildcard.span)),
        ..Doubt::new(FlagKind::TestChanged, "a new import can replace names that tests use")
    };
    gained.into_iter().map(doubt).collect()
}

fn wildcards(test: Located<'_>) -> impl Iterator<Item = &Item> {
    let groups: HashSet<usize> = test.file.outline.groups_around(test.place).collect();
    test.file.wildcards().filter(move |import| groups.contains(&import.parent))
}
