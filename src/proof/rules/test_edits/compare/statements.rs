//! Compares two bodies, statement by statement.

use std::collections::HashSet;
use std::ops::Range;

use super::alignment::{self, Budget};
use super::finding::{Finding, Harm};
use super::mooting::{self, Ahead};
use super::rows;
use crate::proof::code::{Effect, Node, Role, names};

/// How many of the most alike statements are tried as what an old one became.
const MOST_TRIED: usize = 4;
/// Less alike than this, out of 100, a new statement is not shown as what an old one became.
const LEAST_LIKENESS: usize = 30;

/// What must stay as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// Every statement, as in a test.
    All,
    /// The assertions, and the values that are handed to tests.
    Values,
    Assertions,
}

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
        if old.role != new.role {
            return false;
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

    fn blocks<'n>(&mut self, old_block: &'n Node, new_block: &Node, at: Position, ahead: &Ahead<'n>) {
        let old = &old_block.children[..];
        let new = &new_block.children[..];
        let anchors = alignment::in_order(old, new);
        let mut origins: Vec<Option<usize>> = vec![None; new.len()];
        for (index, place) in anchors.iter().enumerate() {
            if let Some(place) = *place {
                origins[place] = Some(index);
            }
        }
        let last_that_matters = old.iter().rposition(|statement| self.matters(statement));
        let ahead_from = |index: usize| {
            let matters = last_that_matters.is_some_and(|last| last >= index);
            let mut ahead = ahead.clone();
            ahead.blocks.push(&old[index..]);
            ahead.in_function |= matters;
            ahead.in_round |= matters;
            ahead
        };

        let mut lost = Vec::new();
        let mut gap = 0..0;
        for (index, statement) in old.iter().enumerate() {
            if let Some(place) = anchors[index] {
                gap = place + 1..0;
                continue;
            }
            if gap.end == 0 {
                gap.end = anchors[index..].iter().flatten().next().copied().unwrap_or(new.len());
            }
            let found = self
                .moved(index, old, new, &origins, gap.start)
                .or_else(|| self.edited(statement, new, &origins, gap.clone(), at, &ahead_from(index + 1)))
                .or_else(|| self.captured(statement, new, &origins, gap.clone(), &ahead_from(index + 1)));
            match found {
                Some(place) => origins[place] = Some(index),
                None => lost.push((index, gap.clone())),
            }
        }

        let mut excused = Vec::new();
        for (index, gap) in lost {
            let statement = &old[index];
            excused.extend(names::bound(statement).map(|name| Harm::Reassigns(name.to_owned())));
            if !self.must_stay(statement, old_block, ahead) {
                excused.extend(self.harm_of(statement, &ahead_from(index + 1)));
                continue;
            }
            let line = new.get(gap.start).or(new.last()).map_or(new_block.line, |near| near.line);
            let finding = self.loss(index, statement, new, &mut origins, gap);
            let harm = if statement.asserts() {
                Harm::Assertion
            } else if at.provides_rows {
                Harm::Case
            } else {
                Harm::Input
            };
            self.findings.push(match finding {
                Some(near) if wraps(near, statement) && statement.asserts() => {
                    Finding::changed(Harm::Wrapped, statement, near)
                }
                Some(near) => Finding::changed(harm, statement, near),
                None => Finding::removed(harm, statement, line),
            });
        }

        let mut next_old = 0;
        for (statement, origin) in new.iter().zip(origins) {
            if statement.effect == Some(Effect::Fail) && origin.is_some() {
                // After a failure, nothing is left to hide.
                break;
            }
            if let Some(index) = origin {
                next_old = next_old.max(index + 1);
            } else if let Some(harm) =
                self.harm_of(statement, &ahead_from(next_old)).filter(|harm| !excused.contains(harm))
            {
                self.findings.push(Finding::added(harm, statement));
            } else if at.expects_error && !is_inert(statement) && !statement.asserts() {
                self.findings.push(Finding::changed(Harm::Assertion, old_block, new_block));
            }
        }
    }

    /// The place of the same statement elsewhere in the block, if nothing that it passed could bear on it.
    fn moved(&self, index: usize, old: &[Node], new: &[Node], origins: &[Option<usize>], from: usize) -> Option<usize> {
        if !self.budget.spend(new.len()) {
            return None;
        }
        let statement = &old[index];
        let place = (0..new.len()).find(|&place| origins[place].is_none() && new[place].digest == statement.digest)?;
        let passed = (from.min(place)..from.max(place)).filter(|&between| origins[between].is_some());
        let own: HashSet<&str> = names::bound(statement).collect();
        let used = names::used(statement);
        let is_independent = |other: &Node| {
            let shares_names = names::bound(other)
                .any(|name| own.contains(name) || used.iter().any(|path| names::first(path) == name));
            let is_action = |node: &Node| !node.asserts() && names::bound(node).next().is_none() && !is_inert(node);
            let is_subtest =
                |node: &Node| node.role == Role::Call && node.walk().any(|part| part.role == Role::Function);
            (is_subtest(other) && is_subtest(statement))
                || (!shares_names && !is_action(other) && !is_action(statement))
        };
        passed.into_iter().all(|between| is_independent(&new[between])).then_some(place)
    }

    /// The place of a statement with the same head, whose blocks are then compared.
    fn edited<'n>(
        &mut self,
        old: &'n Node,
        new: &[Node],
        origins: &[Option<usize>],
        gap: Range<usize>,
        at: Position,
        ahead: &Ahead<'n>,
    ) -> Option<usize> {
        let free = gap.filter(|&place| origins[place].is_none() && new[place].role == old.role);
        let ranked = alignment::by_likeness(old, free.map(|place| (place, &new[place])), self.budget);
        let mut best: Option<(usize, Vec<Finding>)> = None;
        for (place, _) in ranked.into_iter().take(MOST_TRIED) {
            let noted = self.findings.len();
            if self.fits(old, &new[place], at, ahead) {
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

    /// The place of a statement that makes the same call as an old one, and now keeps or checks its result.
    fn captured(
        &self,
        old: &Node,
        new: &[Node],
        origins: &[Option<usize>],
        gap: Range<usize>,
        ahead: &Ahead<'_>,
    ) -> Option<usize> {
        let is_unread = old.role == Role::Assignment && self.harm_of(old, ahead).is_none();
        let call = if is_unread { old.child("right")? } else { old };
        if call.role != Role::Call || call.asserts() {
            return None;
        }
        let always_runs = |node: &Node| {
            !matches!(node.role, Role::Block | Role::Function | Role::Operation)
                && !node.kind.contains("conditional")
                && !node.kind.contains("ternary")
                && node.kind != "boolean_operator"
        };
        let captures = |statement: &Node| {
            self.budget.spend(statement.span.len() / 4)
                && statement.walk_into(always_runs).any(|node| node.digest == call.digest)
                && self.harm_of(statement, ahead).is_none()
        };
        gap.into_iter().find(|&place| origins[place].is_none() && captures(&new[place]))
    }

    /// The new statement that stands in the place of a lost one, if any does.
    fn loss<'n>(
        &self,
        index: usize,
        old: &Node,
        new: &'n [Node],
        origins: &mut [Option<usize>],
        gap: Range<usize>,
    ) -> Option<&'n Node> {
        if let Some(place) =
            gap.clone().find(|&place| self.budget.spend(new[place].span.len() / 4) && wraps(&new[place], old))
        {
            origins[place] = origins[place].or(Some(index));
            return Some(&new[place]);
        }
        let free = gap.filter(|&place| origins[place].is_none()).map(|place| (place, &new[place]));
        let ranked = alignment::by_likeness(old, free, self.budget);
        let is_only = ranked.len() == 1 && new.len() == 1;
        let is_near = |&(place, likeness): &(usize, usize)| {
            likeness >= LEAST_LIKENESS || is_only || (old.asserts() && new[place].asserts())
        };
        let (place, _) = ranked.into_iter().find(is_near)?;
        origins[place] = Some(index);
        Some(&new[place])
    }

    fn harm_of(&self, added: &Node, ahead: &Ahead<'_>) -> Option<Harm> {
        mooting::harm_of(added, ahead, &|field| !self.old_words.contains(field), self.budget)
    }

    /// Whether it is a loss if an old statement no longer runs.
    fn matters(&self, statement: &Node) -> bool {
        if self.strictness == Strictness::All { !is_inert(statement) } else { statement.asserts() }
    }

    fn must_stay(&self, statement: &Node, block: &Node, ahead: &Ahead<'_>) -> bool {
        if statement.asserts() {
            return true;
        }
        match self.strictness {
            Strictness::All => !is_inert(statement) && !only_skips(statement) && !is_unused(statement, block, ahead),
            Strictness::Values => is_plain_value(statement, block, ahead),
            Strictness::Assertions => false,
        }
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

fn wraps(outer: &Node, statement: &Node) -> bool {
    outer.walk().skip(1).any(|part| part.digest == statement.digest)
}

fn is_inert(statement: &Node) -> bool {
    matches!(statement.effect, Some(Effect::Inert | Effect::Print))
}

/// To take away a skip, or the condition for one, makes a test stronger.
fn only_skips(statement: &Node) -> bool {
    let blocks = statement.children.iter().filter(|child| child.role == Role::Block);
    let mut guarded = blocks.flat_map(|block| &block.children).peekable();
    let leaves = |inner: &Node| inner.effect == Some(Effect::Skip) || inner.role == Role::Jump;
    statement.effect == Some(Effect::Skip)
        || (statement.role == Role::Branch && guarded.peek().is_some() && guarded.all(leaves))
}

/// Whether it only names a value, calls nothing, and nothing reads that name.
fn is_unused(statement: &Node, block: &Node, ahead: &Ahead<'_>) -> bool {
    let mut bound = names::bound(statement).peekable();
    let is_plain = !statement.walk().any(|node| matches!(node.role, Role::Call | Role::Block));
    let is_read = |name: &str| {
        let mut around = ahead.blocks.iter().copied().flatten().chain(&block.children);
        !name.starts_with(char::is_lowercase)
            || around.any(|other| other.leaves().any(|leaf| !leaf.binds && leaf.text == name))
    };
    // A variable of the file is read by others.
    is_plain && block.children.len() > 1 && bound.peek().is_some() && !bound.any(is_read)
}

/// Whether it returns data that is written out, or keeps such data where tests read it.
fn is_plain_value(statement: &Node, block: &Node, ahead: &Ahead<'_>) -> bool {
    let is_data = |value: &Node| {
        value.values().next().is_some()
            && !value.walk().any(|node| matches!(node.role, Role::Call | Role::Name | Role::Function))
    };
    if let Some(value) = statement.child("right").filter(|_| statement.role == Role::Assignment) {
        let is_read =
            |target: &String| ahead.tests.is_some_and(|used| used.iter().any(|path| names::is_within(path, target)));
        return is_data(value) && names::targets(statement).iter().any(is_read);
    }
    ahead.blocks.is_empty() && block.children.len() == 1 && is_data(statement)
}
