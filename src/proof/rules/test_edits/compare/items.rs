//! Compares an old test, helper or variable with what it became: its marks, its parameters and its body.

use std::collections::{BTreeSet, HashSet};

use super::alignment::{self, Budget};
use super::finding::{Finding, Harm, Located};
use super::mooting::Ahead;
use super::statements::{Comparison, Position};
use super::strictness::Strictness;
use super::{inlining, platform, renames, rows};
use crate::proof::code::{Effect, Item, Kind, Mark, MarkKind, Node, Role, names};

/// How an item is compared.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub strictness: Strictness,
    /// Whether it is a table of cases, or gives one.
    pub provides_rows: bool,
    /// The paths that tests use, if it runs before them.
    pub tests: Option<&'a BTreeSet<String>>,
    pub budget: &'a Budget,
}

pub fn compare(old: Located<'_>, new: Located<'_>, terms: Terms<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !old.item().has_same_code(new.item()) {
        findings = compare_in_any_spelling(old, new, terms);
    }
    if matches!(old.item().kind, Kind::Test | Kind::Script) {
        findings.extend(compare_groups(old, new, terms));
    }
    findings
}

/// Compares the two as they are, and then in other spellings that mean the same.
fn compare_in_any_spelling(old: Located<'_>, new: Located<'_>, terms: Terms<'_>) -> Vec<Finding> {
    let findings = compare_but_for_variables(old.item(), new.item(), new, terms);
    if !findings.is_empty()
        && let Some(inlined) = inlining::without_own_helpers(new, old.file)
        && compare_but_for_variables(old.item(), &inlined, new, terms).is_empty()
    {
        return Vec::new();
    }
    // A wrapper that has gone is one finding, and each change inside it is another.
    if !findings.is_empty()
        && let Some(unwrapped) = inlining::without_own_wrappers(old.item(), new.item())
    {
        let closer = compare_but_for_variables(&unwrapped, new.item(), new, terms);
        if !closer.is_empty() {
            return closer;
        }
    }
    findings
}

/// Compares the two as they are, then with the same local names, and then without the variables that only one has.
fn compare_but_for_variables(item: &Item, now: &Item, new: Located<'_>, terms: Terms<'_>) -> Vec<Finding> {
    let as_written = compare_code(item, now, new, terms);
    if as_written.is_empty() || !terms.budget.spend(item.span.len() + now.span.len()) {
        return as_written;
    }
    let renamed = renames::locals(item, now);
    let with_same_names = renamed.as_ref().map(|renamed| compare_code(renamed, now, new, terms));
    let findings = with_same_names.filter(|findings| findings.len() <= as_written.len()).unwrap_or(as_written);
    let is_same_inlined = |item: &Item| {
        let plain_old = inlining::without_own_variables(item, now);
        let plain_new = inlining::without_own_variables(now, item);
        (plain_old.is_some() || plain_new.is_some())
            && compare_code(plain_old.as_ref().unwrap_or(item), plain_new.as_ref().unwrap_or(now), new, terms)
                .is_empty()
    };
    if findings.is_empty() || is_same_inlined(item) || renamed.as_ref().is_some_and(is_same_inlined) {
        return Vec::new();
    }
    findings
}

/// `now` is the item at `new`, or another spelling of it.
fn compare_code(item: &Item, now: &Item, new: Located<'_>, terms: Terms<'_>) -> Vec<Finding> {
    let tables = rows::tables([item].into_iter());
    let old_words: HashSet<&str> = item.parts().flat_map(Node::leaves).map(|leaf| leaf.text.as_str()).collect();
    let mut comparison = Comparison {
        strictness: terms.strictness,
        tables: &tables,
        old_words: &old_words,
        budget: terms.budget,
        findings: Vec::new(),
    };
    let ahead = Ahead::new(new.file.outline.code.scoping(), terms.tests);
    let at = Position { provides_rows: terms.provides_rows, ..Position::default() };
    comparison.fits(&item.body, &now.body, at, &ahead);
    if item.kind != Kind::Helper || item.body.asserts() {
        compare_marks(
            item.marks.iter().collect(),
            new.item().marks.iter().collect(),
            new.item(),
            &mut comparison,
            &ahead,
        );
    }
    let mut findings = comparison.findings;
    if item.kind == Kind::Test {
        findings.extend(compare_parameters(item, new));
    }
    findings
}

/// Compares the marks of the groups around two tests.
fn compare_groups(old: Located<'_>, new: Located<'_>, terms: Terms<'_>) -> Vec<Finding> {
    let old_marks = old.file.outline.marks_on(old.item().parent).collect();
    let new_marks = new.file.outline.marks_on(new.item().parent).collect();
    let mut comparison = Comparison {
        strictness: Strictness::All,
        tables: &HashSet::new(),
        old_words: &HashSet::new(),
        budget: terms.budget,
        findings: Vec::new(),
    };
    compare_marks(
        old_marks,
        new_marks,
        new.item(),
        &mut comparison,
        &Ahead::new(old.file.outline.code.scoping(), None),
    );
    let mut findings = comparison.findings;
    if new.file.is_replaced(new.place) && !old.file.is_replaced(old.place) {
        findings.push(Finding { harm: Harm::Redefined, old: None, new: None, line: new.item().line });
    }
    findings
}

fn compare_marks<'n>(
    old: Vec<&'n Mark>,
    new: Vec<&'n Mark>,
    item: &Item,
    comparison: &mut Comparison<'_>,
    ahead: &Ahead<'n>,
) {
    let (lost, mut gained) = alignment::without_equals(old, new, |mark| mark.node.digest);
    gained.retain(|new| {
        let is_respelt = |old: &&Mark| old.kind == MarkKind::Skip && platform::asks_the_same(&old.node, &new.node);
        !lost.iter().any(is_respelt)
    });
    for mark in lost.into_iter().filter(|mark| matches!(mark.kind, MarkKind::Rows | MarkKind::Case | MarkKind::Meaning))
    {
        let harm = if mark.kind == MarkKind::Meaning { Harm::Mark } else { Harm::Case };
        let alike = gained
            .iter()
            .enumerate()
            .filter(|(_, other)| other.kind == mark.kind)
            .map(|(place, other)| (place, &other.node));
        let Some(&(place, _)) = alignment::by_likeness(&mark.node, alike, comparison.budget).first() else {
            comparison.findings.push(Finding::removed(harm, &mark.node, item.line));
            continue;
        };
        let nearest = &gained.remove(place).node;
        let at = Position { holds_rows: mark.kind == MarkKind::Rows, ..Position::default() };
        if !comparison.fits(&mark.node, nearest, at, ahead) {
            comparison.findings.push(Finding::changed(harm, &mark.node, nearest));
        }
    }
    for mark in gained {
        let rows = mark.node.walk().find(|node| node.role == Role::List);
        let finding = match mark.kind {
            MarkKind::Skip => Finding::added(Harm::Skips, &mark.node),
            MarkKind::Rows if rows.is_some_and(|rows| rows.children.is_empty()) => {
                Finding::added(Harm::Skips, &mark.node)
            }
            MarkKind::Meaning if mark.node.has_effect(Effect::Patch) => Finding::added(Harm::Mocks, &mark.node),
            MarkKind::Meaning => Finding::added(Harm::Mark, &mark.node),
            MarkKind::Hidden => {
                Finding { harm: Harm::Hidden(mark.node.text.clone()), old: None, new: None, line: item.line }
            }
            MarkKind::Rows | MarkKind::Case | MarkKind::Only => continue,
        };
        comparison.findings.push(finding);
    }
}

/// A test's parameters may hold values, hide a name that it used, or ask for a fixture that mocks.
fn compare_parameters(old: &Item, new: Located<'_>) -> Option<Finding> {
    let parameters = new.item().parameters.as_ref()?;
    let leaves: Vec<&Node> = old.parameters.iter().flat_map(Node::leaves).collect();
    let (lost, gained) = alignment::without_equals(leaves, parameters.leaves().collect(), |leaf| leaf.digest);
    if let Some(value) = lost.iter().find(|leaf| matches!(leaf.role, Role::Text | Role::Literal)) {
        return Some(Finding::changed(Harm::Case, old.parameters.as_ref().unwrap_or(value), parameters));
    }
    let own: HashSet<&str> = old.parts().flat_map(names::bound).collect();
    for name in gained.into_iter().filter(|leaf| leaf.role == Role::Name && leaf.field != "type") {
        let reads_it = || names::used(&old.body).iter().any(|path| names::first(path) == name.text);
        if !own.contains(name.text.as_str()) && name.text != "self" && reads_it() {
            return Some(Finding::added(Harm::Reassigns(name.text.clone()), parameters));
        }
        let fixtures = new.file.resolve(new.place, &name.text).iter().map(|&place| new.file.item(place));
        for fixture in fixtures.filter(|item| item.kind == Kind::Fixture) {
            if fixture.body.has_effect(Effect::Skip) {
                return Some(Finding::added(Harm::Skips, parameters));
            }
            if fixture.body.has_effect(Effect::Patch) {
                return Some(Finding::added(Harm::Mocks, parameters));
            }
        }
    }
    None
}
