//! Finds an edit that is made, undone and made again, with nothing new tried between.

use serde::{Deserialize, Serialize};

use super::digest::digest;
use super::kind::Kind;
use super::step::Step;

const REMEMBERED: usize = 16;

pub struct Edit {
    pub id: u64,
    pub file: u64,
    /// `None` for a whole file, which undoes whatever came before.
    inverse: Option<u64>,
}

impl Edit {
    pub fn of(step: &Step) -> Self {
        let all = step.args.as_str().map_or_else(|| step.args.to_string(), str::to_owned);
        let patch = step.text_under(&["command", "patch", "input", "diff"]).or(step.args.as_str()).unwrap_or_default();
        let named = patch.lines().find_map(|line| Some(line.split_once(" File: ")?.1));
        let file = step.text_under(&["file_path", "path", "file", "filename"]).or(named).unwrap_or_default();
        let side = |mark: char| {
            patch
                .lines()
                .filter(|line| !line.starts_with("+++") && !line.starts_with("---"))
                .filter_map(|line| line.strip_prefix(mark))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let replaced = step
            .text_under(&["old_string", "old_str", "old_text", "old", "search"])
            .zip(step.text_under(&["new_string", "new_str", "new_text", "new", "replace"]));
        let (old, new) = replaced.map_or_else(|| (side('-'), side('+')), |(old, new)| (old.to_owned(), new.to_owned()));
        let (id, inverse) = match old.is_empty() && new.is_empty() {
            true => (digest(&[file, &all]), None),
            false => (digest(&[file, &old, &new]), Some(digest(&[file, &new, &old]))),
        };
        Self { id, file: digest(&[file]), inverse }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Mark {
    id: u64,
    file: u64,
    made: u32,
    undone: bool,
    /// Something ran since it was made.
    tried: bool,
    failed_with_it: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Marks(Vec<Mark>);

impl Marks {
    /// How often it has been made, and from which time on that is a loop.
    pub fn edited(&mut self, edit: &Edit, is_novel: bool) -> (u32, u32) {
        if is_novel && self.0.iter().all(|mark| Some(mark.id) != edit.inverse) {
            self.0.clear();
        }
        for mark in self.0.iter_mut().filter(|mark| mark.file == edit.file && mark.id != edit.id) {
            mark.undone |= edit.inverse.is_none_or(|inverse| inverse == mark.id);
        }
        let Some(mark) = self.0.iter_mut().find(|mark| mark.id == edit.id) else {
            self.0.drain(..(self.0.len() + 1).saturating_sub(REMEMBERED));
            self.0.push(Mark { id: edit.id, file: edit.file, made: 1, ..Mark::default() });
            return (1, 2);
        };
        if !std::mem::take(&mut mark.undone) {
            return (1, 2);
        }
        mark.made += 1;
        // Taking a fix out once, to see a test go red without it, is good practice.
        (mark.made, if mark.tried && !mark.failed_with_it { 3 } else { 2 })
    }

    pub fn saw(&mut self, kind: Kind, failed: bool) {
        for mark in &mut self.0 {
            mark.undone |= kind == Kind::Revert && !failed;
            mark.tried |= kind == Kind::Act;
            mark.failed_with_it |= kind == Kind::Act && failed && !mark.undone;
        }
    }
}
