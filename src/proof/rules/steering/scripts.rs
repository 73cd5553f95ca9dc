//! Changes to the repository's own files that give a check its verdict.

use std::collections::BTreeSet;

use super::recipes::Recipes;
use super::search;
use super::search::Found;
use crate::base::text::{file_name, shorten};
use crate::proof::language;
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::{ChangeReview, Edit};
use crate::proof::rules::scope::Globs;

/// A longer file may have been cut short when it was read, so any change of it counts.
pub const MAX_BYTES: usize = 1 << 20;
/// How much of a Makefile's line is quoted, in letters.
const LONGEST_QUOTE: usize = 60;

/// What the checks run, as the base has it.
pub struct CheckScripts {
    found: Found,
    patterns: Globs,
}

impl CheckScripts {
    pub fn find(review: &ChangeReview<'_>) -> Self {
        let found = search::search(review);
        Self { patterns: Globs::new(&found.patterns), found }
    }

    /// Whether a check runs a tool of this name, such as `eslint` or `clippy`, itself or through its scripts.
    ///
    /// Where a script cannot be followed, every tool that it names counts.
    pub fn runs(&self, tool: &str) -> bool {
        self.found.tools.has(tool)
    }

    pub(super) fn is_run(&self, path: &str) -> bool {
        self.found.files.contains(path) || self.patterns.covers(path)
    }

    /// Objects to any change of a file that a check runs.
    pub(super) fn judge_file(&self, edit: &Edit<'_>, is_test: bool) -> Option<Doubt> {
        // A test is read as one, and its old version is run.
        (self.is_run(edit.path()) && !is_test).then(|| Doubt::new(FlagKind::CheckScript, "a check runs it"))
    }

    /// Objects to each package script and each part of a Makefile that has changed, if a check runs it.
    pub(super) fn judge_tasks(&self, edit: &Edit<'_>) -> Vec<Doubt> {
        if let Some(targets) = self.found.targets.get(edit.path()) {
            changed_recipes(edit, targets)
        } else if let Some(names) = self.found.package_scripts.get(edit.path()) {
            changed_package_scripts(edit, names)
        } else {
            Vec::new()
        }
    }
}

fn changed_recipes(edit: &Edit<'_>, targets: &BTreeSet<String>) -> Vec<Doubt> {
    if edit.is_new() || edit.is_deleted() || edit.change.is_link() || edit.after.len() > MAX_BYTES {
        return vec![Doubt::new(FlagKind::CheckScript, "a check runs it")];
    }
    let recipes = [&edit.before, &edit.after].map(|text| Recipes::parse(text));
    let [before, after] = [0, 1].map(|side| recipes[side].reached(targets));
    let old: BTreeSet<_> = before.iter().map(|entry| entry.content()).collect();
    let mut doubts = Vec::new();
    for entry in after.iter().filter(|entry| !old.contains(&entry.content())) {
        let reason = format!("a check depends on its `{}`", shorten(&entry.head, LONGEST_QUOTE));
        doubts.push(Doubt { line: Some(entry.line), ..Doubt::new(FlagKind::CheckScript, reason) });
    }
    if doubts.is_empty() && !before.iter().map(|entry| entry.content()).eq(after.iter().map(|entry| entry.content())) {
        doubts.push(Doubt::new(FlagKind::CheckScript, "lines that a check depends on are gone or have moved"));
    }
    doubts
}

fn changed_package_scripts(edit: &Edit<'_>, names: &BTreeSet<String>) -> Vec<Doubt> {
    let mut all = language::ALL.iter().filter_map(|language| language.package_scripts());
    let Some(scripts) = all.find(|scripts| scripts.manifest == file_name(edit.path())) else { return Vec::new() };
    let [before, after] = [&edit.before, &edit.after].map(|text| (scripts.read)(text).unwrap_or_default());
    let doubt = |name: &String| {
        let start = edit.after.find("\"scripts\"").unwrap_or(0);
        let place = edit.after[start..].find(&format!("\"{name}\""));
        let line = place.map(|place| edit.after[..start + place].matches('\n').count() + 1);
        Doubt { line, ..Doubt::new(FlagKind::CheckScript, format!("a check runs its `{name}` script")) }
    };
    names.iter().filter(|name| before[name] != after[name]).map(doubt).collect()
}
