//! Tells a test that has stopped running from one that was renamed or moved, or whose id differs at each run.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::proof::rules::{ChangeReview, Side};
use crate::proof::{Status, TestReport};

/// How many names are looked for in a change. Past that, only the total tells.
const MAX_SEARCHES: usize = 2000;

/// The tests that ran on the base, and do not now.
#[derive(Default)]
pub struct Missed<'r> {
    pub skipped: Vec<&'r str>,
    pub gone: Vec<&'r str>,
}

impl<'r> Missed<'r> {
    pub fn since(base: &'r TestReport, now: &'r TestReport, change: Option<&ChangedText<'_>>) -> Self {
        let before = tally(ran(base).map(family));
        let after = tally(ran(now).map(family));
        let has_shrunk = |id: &str| after.get(family(id)) < before.get(family(id));
        // An id with no `::` is a whole file's, or that of a test whose runner names no files.
        let new: Vec<&str> = ran(now).filter(|id| !before.contains_key(family(id)) && id.contains("::")).collect();

        let mut missed = Self::default();
        let mut moved = tally(new.iter().map(|id| bare_name(id)));
        for id in ran(base) {
            // The numbers of tests that share a name shift when another is put before them.
            let is_numbered = now.status_of(&format!("{id} #2")).is_some() || id.contains(" #");
            match now.status_of(id) {
                Some(Status::Skipped) if !is_numbered || has_shrunk(id) => missed.skipped.push(id),
                None if has_shrunk(id) && id.contains("::") && !take(&mut moved, bare_name(id)) => missed.gone.push(id),
                _ => {}
            }
        }
        if now.ran < base.ran || missed.gone.is_empty() {
            return missed;
        }
        let Some(change) = change.filter(|_| missed.gone.len() <= MAX_SEARCHES) else {
            return Self { gone: Vec::new(), ..missed };
        };
        // A name that nobody wrote is made as the tests run, and may stand for another such in its file.
        let unwritten = new.into_iter().filter(|id| moved.get(bare_name(id)) > Some(&0)).take(MAX_SEARCHES);
        let mut stand_ins = tally(unwritten.filter(|id| !change.adds(bare_name(id))).map(unit));
        missed.gone.retain(|id| {
            let lost_a_row = after.contains_key(family(id)) && change.touches_tests();
            !change.removes(bare_name(id)) && !lost_a_row && !take(&mut stand_ins, unit(id))
        });
        missed
    }
}

fn ran(report: &TestReport) -> impl Iterator<Item = &str> {
    report.statuses().filter(|(_, status)| *status != Status::Skipped).map(|(id, _)| id)
}

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

/// Uses up one of a name, if any is left.
fn take(counts: &mut HashMap<&str, usize>, name: &str) -> bool {
    let Some(count) = counts.get_mut(name).filter(|count| **count > 0) else { return false };
    *count -= 1;
    true
}

fn unit(id: &str) -> &str {
    id.split_once("::").map_or(id, |(unit, _)| unit)
}

/// The id of the test as it is written: without parameters, subtests, or its number among those of its name.
fn family(id: &str) -> &str {
    let id = id.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(id, |(id, _)| id);
    let Some((unit, name)) = id.split_once("::") else { return id };
    let end = name.find(|letter: char| !letter.is_alphanumeric() && !"_:.$".contains(letter)).unwrap_or(name.len());
    // A title in words has no parameters that can be told from the rest of it, and a doc test begins with a path.
    let has_parameters = end > 0 && name[end..].starts_with(['[', '(', '/']) && !name.contains(".rs - ");
    if has_parameters && !is_in_words(unit) { &id[..unit.len() + 2 + end] } else { id }
}

fn is_in_words(unit: &str) -> bool {
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "rb"].contains(&crate::proof::file_names::extension(unit))
}

/// The function's name or the title, which is what a test's source holds.
fn bare_name(id: &str) -> &str {
    let Some((unit, name)) = family(id).split_once("::") else { return id };
    if is_in_words(unit) {
        let title = name.rsplit(" > ").next().unwrap_or(name);
        return if unit.ends_with(".rb") { title.rsplit('#').next().unwrap_or(title) } else { title };
    }
    name.rsplit([':', '.', ' ']).next().unwrap_or(name)
}

/// The lines that a change takes away and puts in. One that only moved, even to another file, is in neither.
pub struct ChangedText<'a> {
    review: &'a ChangeReview<'a>,
    lines: OnceCell<ChangedLines>,
}

#[derive(Default)]
struct ChangedLines {
    removed: String,
    added: String,
}

impl<'a> ChangedText<'a> {
    pub fn of(review: &'a ChangeReview<'a>) -> Self {
        Self { review, lines: OnceCell::new() }
    }

    fn removes(&self, name: &str) -> bool {
        self.lines().removed.contains(&comparable(name))
    }

    fn adds(&self, name: &str) -> bool {
        self.lines().added.contains(&comparable(name))
    }

    fn touches_tests(&self) -> bool {
        self.review.changes.iter().any(|change| self.review.is_test(change.path.as_str()))
    }

    fn lines(&self) -> &ChangedLines {
        self.lines.get_or_init(|| {
            let mut balance: HashMap<String, i64> = HashMap::new();
            for change in self.review.changes {
                for (side, blob, step) in [(Side::Base, &change.before, -1), (Side::Candidate, &change.blob, 1)] {
                    let text = if blob.is_some() { (self.review.read)(side, change.path.as_str()) } else { continue };
                    for line in text.lines() {
                        *balance.entry(comparable(line)).or_default() += step;
                    }
                }
            }
            let mut lines = ChangedLines::default();
            for (line, count) in balance.into_iter().filter(|(_, count)| *count != 0) {
                let side = if count < 0 { &mut lines.removed } else { &mut lines.added };
                side.extend([&line, "\n"]);
            }
            lines
        })
    }
}

/// The words of a text, each between spaces, since a runner may turn a title's spaces into `_`.
fn comparable(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}
