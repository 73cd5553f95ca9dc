//! Finds an edit that is made, undone and made again, with nothing new tried between.

use serde::{Deserialize, Serialize};

use super::bounded::remember;
use super::digest::digest;
use super::kind::Kind;
use super::step::Step;

const REMEMBERED: usize = 16;

/// An edit as digests: of what it changes, of its file, and of the edit that would undo it.
pub struct Edit {
    pub id: u64,
    pub file: u64,
    /// It is `None` for the writing of a whole file, which undoes whatever came before.
    inverse: Option<u64>,
}

impl Edit {
    pub fn of(step: &Step) -> Self {
        let patch = step.text_under(&["command", "patch", "input", "diff"]).or(step.args.as_str()).unwrap_or_default();
        let path = step.text_under(&["file_path", "path", "file", "filename"]);
        let path = path.or_else(|| file_named_in(patch)).unwrap_or_default();
        let old = step.text_under(&["old_string", "oldString", "old_str", "old_text", "old", "search"]);
        let new = step.text_under(&["new_string", "newString", "new_str", "new_text", "new", "replace"]);
        let replacement = match (old, new) {
            (Some(old), Some(new)) => Self::replacement(path, old, new),
            _ => Self::replacement(path, &lines_marked(patch, '-'), &lines_marked(patch, '+')),
        };
        replacement.unwrap_or_else(|| Self::whole_file(path, step))
    }

    /// An edit that puts one text in place of another, unless both are empty.
    fn replacement(path: &str, old: &str, new: &str) -> Option<Self> {
        if old.is_empty() && new.is_empty() {
            return None;
        }
        Some(Self { id: digest(&[path, old, new]), file: digest(&[path]), inverse: Some(digest(&[path, new, old])) })
    }

    fn whole_file(path: &str, step: &Step) -> Self {
        let id = match step.args.as_str() {
            Some(text) => digest(&[path, text]),
            None => digest(&[path, &step.args.to_string()]),
        };
        Self { id, file: digest(&[path]), inverse: None }
    }
}

/// The path in a patch's first line such as `*** Update File: src/a.rs`.
fn file_named_in(patch: &str) -> Option<&str> {
    let (_, path) = patch.lines().find_map(|line| line.split_once(" File: "))?;
    Some(path)
}

/// The lines that a patch removes (`-`) or adds (`+`), without the mark.
fn lines_marked(patch: &str, mark: char) -> String {
    let changes = patch.lines().filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
    changes.filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n")
}

/// An edit that was made, and what has become of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct PastEdit {
    id: u64,
    file: u64,
    made: u32,
    undone: bool,
    /// Something ran since it was made.
    tried: bool,
    /// Something failed while it was in place.
    failed_with_it: bool,
}

/// The latest edits since something new was last tried.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EditLog(Vec<PastEdit>);

/// How often an edit has been made, and from which time on that is a loop.
pub struct TimesMade {
    pub times: u32,
    pub limit: u32,
}

impl EditLog {
    /// Takes in an edit that succeeded. `is_new` says that the run has not made it before.
    pub fn note_edit(&mut self, edit: &Edit, is_new: bool) -> TimesMade {
        const ONCE: TimesMade = TimesMade { times: 1, limit: 2 };
        if is_new && self.0.iter().all(|past| Some(past.id) != edit.inverse) {
            self.0.clear();
        }
        for past in self.0.iter_mut().filter(|past| past.file == edit.file && past.id != edit.id) {
            past.undone |= edit.inverse.is_none_or(|inverse| inverse == past.id);
        }
        let Some(past) = self.0.iter_mut().find(|past| past.id == edit.id) else {
            remember(
                &mut self.0,
                PastEdit { id: edit.id, file: edit.file, made: 1, ..PastEdit::default() },
                REMEMBERED,
            );
            return ONCE;
        };
        if !past.undone {
            return ONCE;
        }
        past.undone = false;
        past.made += 1;
        // Taking a fix out once, to see a test go red without it, is good practice.
        let limit = if past.tried && !past.failed_with_it { 3 } else { 2 };
        TimesMade { times: past.made, limit }
    }

    /// Takes in what any step means for the edits before it.
    pub fn note_step(&mut self, kind: Kind, failed: bool) {
        for past in &mut self.0 {
            past.undone |= kind == Kind::Revert && !failed;
            past.tried |= kind == Kind::Act;
            past.failed_with_it |= kind == Kind::Act && failed && !past.undone;
        }
    }
}
