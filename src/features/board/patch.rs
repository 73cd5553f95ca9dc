//! A spec's change, file by file. Every file is listed, and those that would crowd out the rest are read on demand.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

use super::highlight::{Highlighted, Span};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::config::project::Project;
use crate::factory::Sides;
use crate::host::fs::MIB;
use crate::host::git::{FileStat, Repository};
use crate::host::mask;
use crate::proof::is_generated;

/// A file starts folded if it changes more lines than this, or if its patch is longer.
const LINES_IN_AN_OPEN_FILE: usize = 600;
const BYTES_IN_AN_OPEN_FILE: u64 = 100 * 1024;
/// Once this much is open, the remaining files start folded.
const OPEN_LINES: usize = 3000;
const OPEN_FILES: usize = 50;
/// The most that is shown of a file that a person asks for.
const BYTES_ON_DEMAND: u64 = 2 * MIB;
const LINES_ON_DEMAND: usize = 20_000;

const LOCKFILE_ENDINGS: [&str; 9] = [
    ".lock",
    ".lockb",
    ".lockfile",
    ".lock.json",
    ".lock.hcl",
    "-lock.json",
    "-lock.yaml",
    "shrinkwrap.json",
    "package.resolved",
];
const LOCKFILE_NAMES: [&str; 3] = ["go.sum", "go.work.sum", "pylock.toml"];
const GENERATED_ENDINGS: [&str; 4] = [".min.js", ".min.css", ".js.map", ".css.map"];

#[derive(Debug, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// The header's lines that tell a person something, such as `new file mode 100644` or `rename from a.rs`.
    pub remarks: Vec<String>,
    pub added: usize,
    pub removed: usize,
    /// Why it has no lines until they are asked for.
    pub folded: Option<Fold>,
    /// The lines from the first `@@` on.
    pub lines: Vec<String>,
    /// One for each of the lines.
    pub rows: Vec<Row>,
    /// Whether it has more lines than can be shown.
    pub is_cut: bool,
    #[serde(skip)]
    stat: FileStat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fold {
    Lockfile,
    Generated,
    /// It is large, or the change as a whole is.
    Long,
}

/// A line's number on each side that has it, and the colours of its code.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Row {
    before: Option<usize>,
    after: Option<usize>,
    spans: Vec<Span>,
}

/// Reads the change between two trees.
#[derive(Debug)]
pub struct Patch {
    repository: Repository,
    left_out: Vec<RepoPath>,
    pub sides: Sides,
}

impl Patch {
    pub fn between(project: &Project, repository: Repository, sides: Sides) -> Self {
        Self { left_out: project.bookkeeping(&repository), repository, sides }
    }

    /// Every file, with lockfiles and generated files last.
    pub fn files(&self) -> Result<Vec<FileDiff>> {
        let stats = self.stats()?;
        let generated = self.repository.generated_among(stats.iter().map(|stat| &stat.path))?;
        let mut files = Vec::new();
        let (mut open_files, mut open_lines) = (0, 0);
        for stat in stats {
            let lines = stat.added + stat.removed;
            let is_long = lines > LINES_IN_AN_OPEN_FILE || open_lines > OPEN_LINES || open_files == OPEN_FILES;
            let folded = fold_by_name(stat.path.as_str())
                .or(generated.contains(&stat.path).then_some(Fold::Generated))
                .or(is_long.then_some(Fold::Long));
            if folded.is_none() {
                open_files += 1;
                open_lines += lines;
            }
            files.push(FileDiff::listed(stat, folded));
        }
        files.par_iter_mut().filter(|file| file.folded.is_none()).try_for_each(|file| self.open(file))?;
        files.sort_by_key(|file| matches!(file.folded, Some(Fold::Lockfile | Fold::Generated)));
        Ok(files)
    }

    /// One file with its lines and their colours, whether or not it starts folded.
    pub fn file(&self, path: &str) -> Result<FileDiff> {
        let mut files = self.stats()?.into_iter().map(|stat| FileDiff::listed(stat, None));
        let Some(mut file) = files.find(|file| file.path == path) else {
            return Err(
                Error::refused(Code::Changed, format!("{path} is no part of the change")).hint("look at it again")
            );
        };
        self.read(&mut file, BYTES_ON_DEMAND)?;
        self.colour(std::slice::from_mut(&mut file))?;
        Ok(file)
    }

    /// Gives the lines of these files their colours.
    pub fn colour(&self, files: &mut [FileDiff]) -> Result<()> {
        files.par_iter_mut().filter(|file| Highlighted::knows(&file.path)).try_for_each(|file| self.colour_one(file))
    }

    fn stats(&self) -> Result<Vec<FileStat>> {
        self.repository.file_stats(&self.sides.from, &self.sides.to, &self.left_out)
    }

    /// Reads a file's lines, unless its content shows that it should start folded.
    fn open(&self, file: &mut FileDiff) -> Result<()> {
        // Only a mark that was there before counts, or an agent could fold its own work away.
        let earlier = self.repository.text_at(&self.sides.from, file.earlier_path())?;
        if earlier.is_some_and(|text| is_generated(&text)) {
            file.folded = Some(Fold::Generated);
            return Ok(());
        }
        self.read(file, BYTES_IN_AN_OPEN_FILE)?;
        if file.is_cut {
            *file = FileDiff::listed(file.stat.clone(), Some(Fold::Long));
        }
        Ok(())
    }

    fn read(&self, file: &mut FileDiff, limit: u64) -> Result<()> {
        let patch = self.repository.patch_of(&self.sides.from, &self.sides.to, &file.stat, limit)?;
        file.read(&mask::code(&mask::shaped(&String::from_utf8_lossy(&patch))));
        file.is_cut |= patch.len() as u64 == limit;
        Ok(())
    }

    /// Each side is read whole, since a hunk may begin inside a comment or a string.
    fn colour_one(&self, file: &mut FileDiff) -> Result<()> {
        let mut before = HashMap::new();
        let mut after = HashMap::new();
        for (place, row) in file.rows.iter().enumerate() {
            match (row.before, row.after) {
                (_, Some(number)) => after.insert(place, number),
                (Some(number), None) => before.insert(place, number),
                (None, None) => None,
            };
        }
        let earlier_path = file.earlier_path().clone();
        let sides = [(&self.sides.from, &earlier_path, before), (&self.sides.later(), &file.stat.path, after)];
        for (tree, path, numbers) in sides.into_iter().filter(|(_, _, numbers)| !numbers.is_empty()) {
            let Some(source) = self.repository.text_at(tree, path)? else { continue };
            let Some(highlighted) = Highlighted::of(&file.path, &source) else { continue };
            for (place, number) in numbers {
                file.rows[place].spans = highlighted.spans(number, file.lines[place].get(1..).unwrap_or_default());
            }
        }
        Ok(())
    }
}

fn fold_by_name(path: &str) -> Option<Fold> {
    let name = text::file_name(path).to_lowercase();
    if LOCKFILE_NAMES.contains(&name.as_str()) || LOCKFILE_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
        return Some(Fold::Lockfile);
    }
    GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending)).then_some(Fold::Generated)
}

impl FileDiff {
    fn listed(stat: FileStat, folded: Option<Fold>) -> Self {
        Self {
            path: mask::code(stat.path.as_str()).into_owned(),
            remarks: Vec::new(),
            added: stat.added,
            removed: stat.removed,
            folded,
            lines: Vec::new(),
            rows: Vec::new(),
            is_cut: false,
            stat,
        }
    }

    fn earlier_path(&self) -> &RepoPath {
        self.stat.renamed_from.as_ref().unwrap_or(&self.stat.path)
    }

    /// Takes in its patch. A file that became a link has two, and one that became a folder is followed by others'.
    fn read(&mut self, patch: &str) {
        let heading = patch.lines().next();
        // The numbers of the next line on each side, from the first `@@` of a patch on.
        let mut next: Option<(usize, usize)> = None;
        for line in patch.lines() {
            if line.starts_with("diff --git ") {
                if Some(line) != heading {
                    return;
                }
                next = None;
            } else if self.lines.len() == LINES_ON_DEMAND {
                self.is_cut = true;
                return;
            } else if let Some(starts) = hunk_starts(line) {
                next = Some(starts);
                self.push(line, Row::default());
            } else if let Some((before, after)) = &mut next {
                let before = line.starts_with([' ', '-']).then(|| take_number(before));
                let after = line.starts_with([' ', '+']).then(|| take_number(after));
                self.push(line, Row { before, after, spans: Vec::new() });
            } else if !["index ", "--- ", "+++ ", "similarity ", "rename to "]
                .iter()
                .any(|start| line.starts_with(start))
            {
                self.remarks.push(line.to_owned());
            }
        }
    }

    fn push(&mut self, line: &str, row: Row) {
        self.lines.push(line.to_owned());
        self.rows.push(row);
    }
}

/// The first line's number on each side, in `@@ -3,4 +3,5 @@`.
fn hunk_starts(line: &str) -> Option<(usize, usize)> {
    let (before, after) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((start(before)?, start(after)?))
}

fn take_number(next: &mut usize) -> usize {
    std::mem::replace(next, next.saturating_add(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(patch: &str) -> FileDiff {
        let stat = FileStat { path: RepoPath::new("a"), renamed_from: None, added: 0, removed: 0 };
        let mut file = FileDiff::listed(stat, None);
        file.read(patch);
        file
    }

    #[test]
    fn a_line_of_a_file_is_never_taken_for_a_header() {
        let file = read(
            "diff --git a/a b/a\nold mode 100644\nindex 1..2\n--- a/a\n+++ b/a\n@@ -7,2 +9,2 @@ fn f\n--- a\n\
            +diff --git a/y b/y\n @@ -1 +1 @@\ndiff --git a/a/b b/a/b\n@@ -0,0 +1 @@\n+other\n",
        );
        let numbers: Vec<_> = file.rows.iter().map(|row| (row.before, row.after)).collect();
        assert_eq!(numbers, [(None, None), (Some(7), None), (None, Some(9)), (Some(8), Some(10))]);
        assert_eq!(file.remarks, ["old mode 100644"]);
    }

    #[test]
    fn lockfiles_are_known_by_name_and_code_about_locks_is_not_one() {
        for path in ["Cargo.lock", "web/package-lock.json", "pnpm-lock.yaml", "go.sum", "Package.resolved"] {
            assert_eq!(fold_by_name(path), Some(Fold::Lockfile), "{path}");
        }
        for path in ["src/file-lock.js", "lock.rs", "db.lock.py", "a.lock/main.go"] {
            assert_eq!(fold_by_name(path), None, "{path}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_line_after_a_hunk_s_heading_is_kept(lines in proptest::collection::vec("[-+ ]\\PC{0,12}", 0..6)) {
            let file = read(&format!("diff --git a/a b/a\n@@ -1 +1 @@\n{}", lines.join("\n")));
            proptest::prop_assert_eq!(&file.lines[1..], &lines[..]);
            proptest::prop_assert_eq!(file.rows.len(), file.lines.len());
        }
    }
}
