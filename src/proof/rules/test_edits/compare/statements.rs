//! Compares two bodies, statement by statement.

use std::collections::HashSet;
use std::ops::Range;

use super::alignment::{self, Budget};
use super::finding::{Finding, Harm};
use super::mooting::{self, Ahead};
use super::origins::{Origins, wraps};
use super::rows;
use super::strictness::{Strictness, is_inert};
use crate::proof::code::{Effect, Node, Role, names};

/// How many of the most alike statements are tried as what an old one became.
const MOST_TRIED: usize = 4;

/// Where in a statement two nodes stand.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// A list here holds cases.
    pub holds_rows: bool,
    /// So does any list in the blocks below.
    pub provides_rows: bool,
    /// Only assertions may be added here, since any other line could be what an expected error comes from.
    pub expects_error: bool,
}

pub struct Comparison<'a> {
    pub strictness: Strictness,
    pub tables: &'a HashSet<String>,
    /// Every word of the old item.
    pub old_words: &'a HashSet<&'a str>,
    pub budget: &'a Budget,
    pub findings: Vec<Finding>,
}

impl Comparison<'_> {
    /// Whether two nodes are the same but for what their blocks and tables hold. What differs in those is noted.
    pub fn fits<'n>(&mut self, old: &'n Node, new: &Node, at: Position, ahead: &Ahead<'n>) -> bool {
        if old.digest == new.digest {
            return true;
        }
        // What `with` opens, or `except` catches, may gain a name.
        if let (None, Some(alias), Some(value)) = (old.child("alias"), new.child("alias"), new.children.first())
            && alias.leaves().all(|name| !self.old_words.contains(name.text.as_str()))
        {
            return self.fits(old, value, at, ahead);
        }
        if old.role != new.role {
            // A line that declared a name only assigns to it once an earlier one declares it.
            let digests = |node: &Node| node.children.iter().map(|part| part.digest).collect::<Vec<u64>>();
            return old.role == Role::Declaration && new.role == Role::Assignment && digests(old) == digests(new);
        }
        if old.role == Role::Block {
            self.blocks(old, new, Position { holds_rows: at.provides_rows, ..at }, ahead);
            return true;
        }
        if old.role == Role::List && at.holds_rows {
            self.rows(old, new, ahead);
            return true;
        }
        let is_same_kind =
            old.kind == new.kind || matches!(old.role, Role::Function | Role::Arguments | Role::Parameters);
        let extra = new.children.get(old.children.len()..).unwrap_or_default();
        let gains_else =
            old.child("condition").is_some() && extra.iter().all(|part| self.harm_of(part, ahead).is_none());
        let is_same_length = old.children.len() == new.children.len() || (!extra.is_empty() && gains_else);
        if !is_same_kind || !is_same_length || old.text != new.text || old.children.is_empty() || !self.budget.spend(1)
        {
            return false;
        }

        let ahead = inside(old, ahead);
        let is_table = matches!(old.role, Role::Assignment | Role::Declaration)
            && names::targets(old).iter().any(|target| self.tables.contains(names::last(target)));
        let noted = self.findings.len();
        for (old_part, new_part) in old.children.iter().zip(&new.children) {
            let is_looped = rows::is_looped_over(old, old_part) && (old.asserts() || !ahead.in_function);
            let holds_rows = (at.holds_rows && !old.is_assertion() && !rows::gives_one_row(old))
                || is_table
                || is_looped
                || old.path() == "assertAll";
            let expects_error = at.expects_error || expects_error(old);
            if !self.fits(old_part, new_part, Position { holds_rows, expects_error, ..at }, &ahead) {
                self.findings.truncate(noted);
                return false;
            }
        }
        true
    }

    fn rows<'n>(&mut self, old: &'n Node, new: &Node, ahead: &Ahead<'n>) {
        let (lost, mut gained) =
            alignment::without_equals(old.children.iter().collect(), new.children.iter().collect(), |row| row.digest);
        for row in lost {
            let ranked = alignment::by_likeness(row, gained.iter().copied().enumerate(), self.budget);
            match ranked.first() {
                Some(&(place, _)) => {
                    let nearest = gained.remove(place);
                    if !self.fits(row, nearest, Position::default(), ahead) {
                        self.findings.push(Finding::changed(Harm::Case, row, nearest));
                    }
                }
                None => self.findings.push(Finding::removed(Harm::Case, row, new.line)),
            }
        }
        // In a map, a later entry with the same key replaces the old one.
        let keys: HashSet<u64> = old.children.iter().filter_map(|row| row.child("key")).map(|key| key.digest).collect();
        for row in gained.into_iter().filter(|row| row.child("key").is_some_and(|key| keys.contains(&key.digest))) {
            self.findings.push(Finding::added(Harm::Case, row));
        }
    }

    fn blocks<'n>(&mut self, old: &'n Node, new: &Node, at: Position, ahead: &Ahead<'n>) {
        let last_that_matters = old.children.iter().rposition(|statement| self.strictness.matters(statement));
        let ahead_from = |index: usize| {
            let matters = last_that_matters.is_some_and(|last| last >= index);
            let mut ahead = ahead.clone();
            ahead.blocks.push(&old.children[index..]);
            ahead.in_function |= matters;
            ahead.in_round |= matters;
            ahead
        };
        let mut origins = Origins::new(&old.children, &new.children, self.budget);
        let mut lost = Vec::new();
        for (index, gap) in origins.missing() {
            let statement = &old.children[index];
            let ahead = ahead_from(index + 1);
            let found = origins
                .moved(statement, gap.start)
                .or_else(|| self.edited(statement, &origins, gap.clone(), at, &ahead))
                .or_else(|| origins.captured(statement, gap.clone(), &|node| self.harm_of(node, &ahead).is_none()));
            match found {
                Some(place) => origins.set(place, index),
                None => lost.push((index, gap)),
            }
        }

        // What a lost statement did, one new statement may do.
        let mut excused = Vec::new();
        for (index, gap) in lost {
            let statement = &old.children[index];
            let ahead = ahead_from(index + 1);
            let is_affordable = self.budget.spend((old.span.len() + new.span.len()) / 16);
            if !is_affordable || self.strictness.must_stay(statement, old, new, &ahead) {
                excused.extend(names::bound(statement).map(|name| Harm::Reassigns(name.to_owned())));
                let line = new.children.get(gap.start).or(new.children.last()).map_or(new.line, |near| near.line);
                self.findings.push(loss(statement, origins.take_nearest(statement, index, gap), line, at));
                continue;
            }
            let did = self.harm_of(statement, &ahead);
            let is_rewritten = |other: &Node| {
                let binds_the_same =
                    names::bound(statement).next().is_some() && names::bound(statement).eq(names::bound(other));
                binds_the_same && self.harm_of(other, &ahead) == did
            };
            let rewritten = origins.free(gap).find(|(_, other)| is_rewritten(other));
            match rewritten {
                Some((place, _)) => origins.set(place, index),
                // A skip or a way out on another condition is a new one.
                None => excused.extend(
                    did.filter(|harm| statement.role == Role::Jump || !matches!(harm, Harm::Leaves | Harm::Skips)),
                ),
            }
        }

        for (statement, next_old) in origins.added() {
            let Some(harm) = self.harm_of(statement, &ahead_from(next_old)) else {
                if at.expects_error && !is_inert(statement) && !statement.asserts() {
                    self.findings.push(Finding::changed(Harm::Assertion, old, new));
                }
                continue;
            };
            if let Some(place) = excused.iter().position(|excuse| *excuse == harm) {
                excused.swap_remove(place);
            } else {
                self.findings.push(Finding::added(harm, statement));
            }
        }
    }

    /// The place of a statement with the same head, whose blocks are then compared.
    fn edited<'n>(
        &mut self,
        old: &'n Node,
        origins: &Origins<'_>,
        gap: Range<usize>,
        at: Position,
        ahead: &Ahead<'n>,
    ) -> Option<usize> {
        let alike = origins.free(gap).filter(|(_, new)| new.role == old.role || old.role == Role::Declaration);
        let ranked = alignment::by_likeness(old, alike.map(|(place, new)| ((place, new), new)), self.budget);
        let mut best: Option<(usize, Vec<Finding>)> = None;
        for ((place, new), _) in ranked.into_iter().take(MOST_TRIED) {
            let noted = self.findings.len();
            if self.fits(old, new, at, ahead) {
                let findings = self.findings.split_off(noted);
                if findings.is_empty() {
                    return Some(place);
                }
                best = best.or(Some((place, findings)));
            }
        }
        let (place, findings) = best?;
        self.findings.extend(findings);
        Some(place)
    }

    fn harm_of(&self, added: &Node, ahead: &Ahead<'_>) -> Option<Harm> {
        mooting::harm_of(added, ahead, &|field| !self.old_words.contains(field), self.budget)
    }
}

/// What lies ahead of the code inside a node.
fn inside<'n>(node: &Node, ahead: &Ahead<'n>) -> Ahead<'n> {
    let mut ahead = ahead.clone();
    match node.role {
        Role::Function => {
            ahead.in_function = false;
            ahead.in_round = false;
            ahead.is_in_loop = false;
        }
        Role::Loop => {
            ahead.in_round = false;
            ahead.is_in_loop = node.asserts();
        }
        _ => {}
    }
    ahead
}

fn expects_error(node: &Node) -> bool {
    let says_so = |word: &str| {
        ["raise", "throw", "reject", "panic", "warns"].iter().any(|part| word.to_lowercase().contains(part))
    };
    node.effect == Some(Effect::Assert)
        && node
            .walk_into(|part| part.role != Role::Block)
            .any(|part| part.role != Role::Text && says_so(&part.text) && !part.text.contains("Not"))
}

fn loss(old: &Node, nearest: Option<&Node>, line: usize, at: Position) -> Finding {
    let harm = match nearest {
        Some(new) if old.asserts() && wraps(new, old) => Harm::Wrapped,
        _ if old.asserts() => Harm::Assertion,
        _ if at.provides_rows => Harm::Case,
        _ => Harm::Input,
    };
    match nearest {
        Some(new) => Finding::changed(harm, old, new),
        None => Finding::removed(harm, old, line),
    }
}
