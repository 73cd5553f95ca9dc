//! Finds the spec files, and reads them on every core.

use rayon::prelude::*;

use super::{Entry, State, file_name};
use crate::finding::Finding;
use crate::host::fs;
use crate::nearest;
use crate::project::{self, Project};

const MAX_FOLDER_DEPTH: usize = 16;
/// Below this, starting threads costs more than it saves.
const WORTH_THREADS: usize = 200;

pub fn is_markdown(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

fn is_readme(path: &str) -> bool {
    file_name(path).eq_ignore_ascii_case("readme.md")
}

pub fn read_all(project: &Project, states: &[State]) -> (Vec<Entry>, Vec<Finding>) {
    let mut files = Vec::new();
    let mut unreadable = Vec::new();
    for &state in states {
        let folder = project.path(&state.folder());
        if !folder.exists() {
            continue;
        }
        for found in fs::walk(&folder, MAX_FOLDER_DEPTH) {
            match found {
                Ok(file) if file.file_type().is_dir() => {}
                Ok(file) => {
                    let path = project.relative(file.path());
                    if file.file_type().is_symlink() {
                        let finding = Finding::warning("stray-spec", 1, "this is a link, and links are not followed");
                        unreadable.push(finding.at(&path).hint("put the file itself here"));
                    } else if file.path().to_str().is_none() {
                        let finding = Finding::warning("stray-spec", 1, "this file's name is not valid UTF-8");
                        unreadable.push(finding.at(&path).hint("rename it"));
                    } else if is_markdown(&path) {
                        files.push((path, state, file.depth()));
                    }
                }
                Err(cause) => {
                    let finding = Finding::error("unreadable", 1, format!("cannot list the folder: {cause}"));
                    unreadable.push(finding.at(&state.folder()).hint("check its permissions"));
                }
            }
        }
    }
    let read = |(path, state, depth): (String, State, usize)| {
        // People keep notes beside their specs: in these places, front matter tells the two apart.
        let may_be_a_note = is_readme(&path) || (depth > 1 && state != State::Archive);
        let is_spec = |entry: &Entry| entry.spec.lines.has_front_matter || entry.spec.first_error().is_some();
        Entry::read(project, path, state).filter(|entry| !may_be_a_note || is_spec(entry))
    };
    let mut entries: Vec<Entry> = if files.len() < WORTH_THREADS {
        files.into_iter().filter_map(read).collect()
    } else {
        files.into_par_iter().filter_map(read).collect()
    };
    entries.sort_by_cached_key(|entry| {
        (entry.spec.priority, NaturalName(entry.file_name().to_owned()), entry.state as u8)
    });
    (entries, unreadable)
}

/// Sorts `2-a` before `10-a`.
#[derive(PartialEq, Eq)]
struct NaturalName(String);

impl Ord for NaturalName {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        natord::compare(&self.0, &other.0).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for NaturalName {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// Specs that are in no state: directly under `specs/`, or in a misspelt folder.
pub fn strays(project: &Project) -> Vec<Finding> {
    let stray = |name: String| {
        let path = format!("{}/{name}", project::SPECS);
        let (message, state) = if is_markdown(&name) && !is_readme(&name) && !name.starts_with('.') {
            ("this spec is in no state folder, so it is not listed", State::Inbox.name())
        } else {
            let meant = nearest::typo_of(&name, State::ALL.map(State::name)).filter(|meant| *meant != name)?;
            ("this folder is not a state, so its specs are not listed", meant)
        };
        Some(
            Finding::warning("stray-spec", 1, message).at(&path).hint(format!("move it to {}/{state}", project::SPECS)),
        )
    };
    fs::names_in(&project.path(project::SPECS)).into_iter().filter_map(stray).collect()
}
