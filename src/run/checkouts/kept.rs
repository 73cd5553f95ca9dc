//! Copies of the work that was left out of a spec's candidate. They are under the git directory, in no commit.
//!
//! Each load of a checkout has a folder, which follows that checkout while it lasts. After that, only a person removes it.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::environment::RunEnvironment;
use super::inventory;
use super::left_out::{Content, LeftOut, Reason};
use crate::base::error::Result;
use crate::host::{fs, mask};
use crate::proof::rules::{Flag, FlagKind};
use crate::spec::SpecId;
use crate::store::record;

const LIST: &str = "list.json";
const FILES: &str = "files";
/// The most that are named one by one.
const MOST_NAMED: usize = 20;

/// Work that was left out, and where its copy is.
#[derive(Debug, Clone)]
pub struct Kept(String);

impl fmt::Display for Kept {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// One row of a folder's list.
#[derive(Serialize, Deserialize)]
struct Row {
    name: String,
    reason: Reason,
    /// From the folder. A deletion has none.
    copy: Option<String>,
    is_new: bool,
}

/// All that is kept for one spec.
pub struct KeptWork<'e> {
    environment: &'e RunEnvironment,
    folder: PathBuf,
}

impl<'e> KeptWork<'e> {
    pub fn of(environment: &'e RunEnvironment, id: &SpecId) -> Self {
        let all = environment.repository.state_dir().join("left-out");
        Self { environment, folder: all.join(environment.prefix.as_str()).join(id.slug()) }
    }

    /// Makes a load's folder hold this work, from the checkout's `files`, and nothing else.
    pub(super) fn replace(&self, load: &str, files: &Path, work: &[LeftOut]) -> Result<Vec<Kept>> {
        let folder = self.folder.join(load);
        fs::remove(&folder)?;
        if work.is_empty() {
            return Ok(Vec::new());
        }
        // A copied file may hold secrets.
        fs::make_private_dir(&folder)?;
        let mut rows = Vec::new();
        for (number, LeftOut { name, reason, content }) in (1..).zip(work) {
            let copy = match content {
                Content::New(path) | Content::Edited(path) => {
                    let from = files.join(path);
                    if from.is_dir() && !from.is_symlink() {
                        inventory::copy_tree(files, path, &folder.join(FILES))?;
                    } else {
                        inventory::copy_entry(&from, &fs::clear_path(&folder.join(FILES), path)?)?;
                    }
                    Some(format!("{FILES}/{}", path.display()))
                }
                Content::Patch(patch) => {
                    let copy = format!("{number}.patch");
                    fs::copy(patch, &folder.join(&copy))?;
                    Some(copy)
                }
                Content::Elsewhere(file) => {
                    let copy = format!("{number}-{}", file.file_name().unwrap_or_default().display());
                    inventory::copy_entry(file, &folder.join(&copy))?;
                    Some(copy)
                }
                Content::None => None,
            };
            rows.push(Row { name: name.clone(), reason: *reason, copy, is_new: matches!(content, Content::New(_)) });
        }
        fs::write(&folder.join(LIST), record::to_json(&rows)?)?;
        Ok(rows.iter().map(|row| self.describe(&folder, row)).collect())
    }

    /// Drops each copy of a file that is also in `checked`, the candidate's checkout after its set-up and checks.
    ///
    /// A file that is new in the `current` load need only have its path there: the checks made it, so it is output.
    pub(super) fn drop_reproduced(&self, checked: &Path, current: &str) -> Result<()> {
        for load in fs::names_in(&self.folder) {
            let folder = self.folder.join(&load);
            let Some(mut rows) = read_rows(&folder) else { continue };
            let is_reproduced = |row: &mut Row| {
                let theirs = checked.join(&row.name);
                let was_made = row.is_new && load == current && theirs.is_file();
                let is_alike = |copy: &String| fs::same_content(&folder.join(copy), &theirs);
                row.reason != Reason::Shelved && (was_made || row.copy.as_ref().is_some_and(is_alike))
            };
            let dropped: Vec<Row> = rows.extract_if(.., is_reproduced).collect();
            if rows.is_empty() {
                fs::remove(&folder)?;
            } else if !dropped.is_empty() {
                fs::write(&folder.join(LIST), record::to_json(&rows)?)?;
                for copy in dropped.iter().filter_map(|row| row.copy.as_ref()) {
                    fs::remove(&folder.join(copy))?;
                }
            }
        }
        Ok(())
    }

    /// What is kept, a line each. If there is much, the last line counts the rest.
    pub fn lines(&self) -> Vec<Kept> {
        let mut lines = Vec::new();
        for load in fs::names_in(&self.folder) {
            let folder = self.folder.join(&load);
            let unknown = || vec![Row { name: load, reason: Reason::Unknown, copy: None, is_new: false }];
            lines.extend(read_rows(&folder).unwrap_or_else(unknown).iter().map(|row| self.describe(&folder, row)));
        }
        if lines.len() > MOST_NAMED {
            let more = lines.split_off(MOST_NAMED).len();
            lines.push(self.line(&format!("and {more} more; kept in"), &self.folder));
        }
        lines
    }

    /// Makes it all another id's.
    pub fn pass_to(&self, heir: &Self) -> Result<()> {
        for load in fs::names_in(&self.folder) {
            fs::rename(&self.folder.join(&load), &heir.folder.join(&load))?;
        }
        fs::remove(&self.folder)
    }

    /// Where it all is, if there is any.
    pub fn folder_in_use(&self) -> Option<&Path> {
        fs::unsorted_names_in(&self.folder).next().map(|_| self.folder.as_path())
    }

    pub fn flags(&self) -> Vec<Flag> {
        self.lines().into_iter().map(|Kept(line)| Flag::new(FlagKind::LeftOut, line)).collect()
    }

    fn describe(&self, folder: &Path, row: &Row) -> Kept {
        let Row { name, reason, copy, .. } = row;
        match copy {
            Some(copy) => self.line(&format!("{name}: {reason}; kept as"), &folder.join(copy)),
            None => self.line(&format!("{name}: {reason}; see"), folder),
        }
    }

    /// The place is given from the project's root, since the line goes into tracked records.
    fn line(&self, words: &str, place: &Path) -> Kept {
        let line = format!("{words} {}", way_from(&self.environment.project.root, place).display());
        Kept(mask::code(&line).replace('\n', " "))
    }
}

/// `None` if the list is absent or damaged.
fn read_rows(folder: &Path) -> Option<Vec<Row>> {
    serde_json::from_slice(&fs::read(&folder.join(LIST), 256 * fs::MIB).ok()??).ok()
}

fn way_from(start: &Path, place: &Path) -> PathBuf {
    let shared = start.components().zip(place.components()).take_while(|(one, other)| one == other).count();
    let up = start.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(place.components().skip(shared)).collect()
}
