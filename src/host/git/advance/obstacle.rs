//! Finds a local edit that a change of the checkout would overwrite.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::index::{Entry, Index, RawPath, Version, Versions};
use super::moves::{Moves, OnDisk, folders_above, on_disk};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::{fs, os};

/// The paths that differ between two trees, with what each tree has there.
#[derive(Default)]
pub(super) struct Difference {
    pub before: Versions,
    pub after: Versions,
}

impl Difference {
    fn before(&self, path: &[u8]) -> Option<&Version> {
        self.before.get(path)?.as_ref()
    }

    fn removed(&self) -> impl Iterator<Item = &RawPath> {
        self.after.iter().filter(|(_, version)| version.is_none()).map(|(path, _)| path)
    }
}

/// Fails unless each path, in the index and on disk, is as one of the two trees has it. An ignored file counts too.
pub(super) fn require_none(index: &Index<'_>, difference: &Difference, moves: &Moves<'_>) -> Result<()> {
    let entries = index.entries()?;
    if let Some(path) = staged_edit(&entries, difference) {
        return Err(in_the_way(&String::from_utf8_lossy(path)));
    }
    let root = &index.repository.root;
    let edited = edited_files(index, &entries, difference)?;
    for (path, after) in &difference.after {
        let shown = String::from_utf8_lossy(path);
        match (on_disk(root, path), after) {
            (OnDisk::File, _) if difference.before(path).is_some() => {
                if edited.contains(path) && !moves.is_in_place(path) {
                    return Err(in_the_way(&shown));
                }
            }
            (OnDisk::File, _) => {
                if !moves.is_in_place(path) && !is_renamed_by_case(root, path, difference) {
                    return Err(untracked(&shown));
                }
            }
            (OnDisk::Below(file), Some(_)) if !difference.after.contains_key(file) => {
                return Err(untracked(&String::from_utf8_lossy(file)));
            }
            (OnDisk::Folder, Some(after)) if !after.is_submodule() => {
                if let Some(file) = file_that_stays(root, path, difference) {
                    return Err(untracked(&file));
                }
            }
            (OnDisk::Nothing | OnDisk::Below(_) | OnDisk::Folder, _) => {}
        }
    }
    Ok(())
}

/// A staged path that the change would replace: one of its own, or one above or below a file that it writes.
fn staged_edit<'a>(entries: &'a BTreeMap<RawPath, Entry>, difference: &'a Difference) -> Option<&'a [u8]> {
    for (path, after) in &difference.after {
        let entry = entries.get(path);
        let staged = entry.and_then(|entry| entry.version.as_ref());
        let is_known = staged == difference.before(path) || staged == after.as_ref();
        if !is_known || entry.is_some_and(|entry| entry.is_unmerged) {
            return Some(path);
        }
        if after.is_none() {
            continue;
        }
        let folder = [path.as_slice(), b"/"].concat();
        let from_folder_on = entries.range(folder.clone()..).map(|(other, _)| other.as_slice());
        let below = from_folder_on.take_while(|other| other.starts_with(&folder));
        let above = folders_above(path).filter(|other| entries.contains_key(*other));
        if let Some(other) = above.chain(below).find(|other| !difference.after.contains_key(*other)) {
            return Some(other);
        }
    }
    None
}

/// The files that differ from the first tree, of those that it has.
fn edited_files(
    index: &Index<'_>,
    entries: &BTreeMap<RawPath, Entry>,
    difference: &Difference,
) -> Result<HashSet<RawPath>> {
    // An entry that is right already is left, since it remembers that its file was unchanged.
    let mut to_set = difference.before.clone();
    to_set.retain(|path, before| entries.get(path).is_none_or(|entry| entry.is_hidden || entry.version != *before));
    let copy = index.copy_with(&to_set)?;
    let listed = index.git_on(&copy, ["diff-files", "-z", "--name-only", "--ignore-submodules=dirty"]).bytes()?;
    Ok(listed.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect())
}

/// Whether the file is one that the change removes, found under another name where letter case does not count.
fn is_renamed_by_case(root: &Path, path: &[u8], difference: &Difference) -> bool {
    let real = |path: &[u8]| fs::canonical(&root.join(os::path_from(path))).ok();
    let is_same =
        |other: &RawPath| other.eq_ignore_ascii_case(path) && real(other).is_some() && real(other) == real(path);
    difference.removed().any(is_same)
}

/// A file in this folder that the change does not remove. What cannot be listed counts as one.
fn file_that_stays(root: &Path, folder: &[u8], difference: &Difference) -> Option<String> {
    let removed: HashSet<_> = difference.removed().map(|path| root.join(os::path_from(path))).collect();
    for found in walkdir::WalkDir::new(root.join(os::path_from(folder))) {
        let Ok(found) = found else { return Some(String::from_utf8_lossy(folder).into_owned()) };
        if !found.file_type().is_dir() && !removed.contains(found.path()) {
            return Some(found.path().strip_prefix(root).unwrap_or(found.path()).display().to_string());
        }
    }
    None
}

fn untracked(path: &str) -> Error {
    in_the_way(&format!("{path} is not tracked, and would be overwritten"))
}

fn in_the_way(what: &str) -> Error {
    Error::refused(Code::LocalEdits, format!("your local changes are in the way: {what}"))
        .hint("commit them, stash them or move them aside, then run the command again")
}
