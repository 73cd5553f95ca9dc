//! Finds the spec files, and reads them on every core.

use std::cmp::Ordering;
use std::time::{Duration, SystemTime};

use super::{Entry, parallel};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::text::file_name;
use crate::config::project::{DROPPED, Project};
use crate::host::fs;
use crate::spec::Need;
use crate::store::state::State;

const MAX_FOLDER_DEPTH: usize = 16;
const MAX_READINGS: usize = 5;

pub fn is_markdown(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

pub fn is_readme(path: &str) -> bool {
    file_name(path).eq_ignore_ascii_case("readme.md")
}

/// What some states' folders hold.
pub struct Listing {
    pub entries: Vec<Entry>,
    /// Folders that could not be listed, and links that were not followed.
    pub unreadable: Vec<Finding>,
}

#[derive(PartialEq)]
struct MarkdownFile {
    path: String,
    state: State,
    /// How deep it lies below its state's folder, from 1.
    depth: usize,
}

/// What some states' folders hold, before any file is read.
#[derive(Default)]
struct Found {
    files: Vec<MarkdownFile>,
    unreadable: Vec<Finding>,
}

impl Found {
    fn in_states(project: &Project, states: &[State]) -> Self {
        let mut found = Self::default();
        for &state in states {
            found.add_folder(project, &state.folder(), state);
        }
        found
    }

    fn add_folder(&mut self, project: &Project, relative: &str, state: State) {
        let folder = project.path(relative);
        if !folder.exists() {
            return;
        }
        for file in fs::walk(&folder, MAX_FOLDER_DEPTH) {
            let file = match file {
                Ok(file) if file.file_type().is_dir() => continue,
                Ok(file) => file,
                Err(cause) => {
                    let finding = Finding::error(Code::Unreadable, 1, format!("cannot list the folder: {cause}"));
                    self.unreadable.push(finding.at(relative).hint("check its permissions"));
                    continue;
                }
            };
            let stray = |message| Finding::warning(Code::StraySpec, 1, message).at(&project.relative(file.path()));
            if file.file_type().is_symlink() {
                self.unreadable
                    .push(stray("this is a link, and links are not followed").hint("put the file itself here"));
                continue;
            }
            let below_folder = &file.path().as_os_str().as_encoded_bytes()[folder.as_os_str().len()..];
            let Ok(below_folder) = str::from_utf8(below_folder) else {
                self.unreadable.push(stray("this file's name is not valid UTF-8").hint("rename it"));
                continue;
            };
            if is_markdown(below_folder) {
                let path = fs::with_slashes([relative, below_folder].concat());
                self.files.push(MarkdownFile { path, state, depth: file.depth() });
            }
        }
    }
}

/// Reads every spec in these states. It takes no lock, so a spec that moves meanwhile could be missed or met twice.
/// It then reads again.
pub fn read_all(need: Need, project: &Project, states: &[State]) -> Listing {
    let mut found = Found::in_states(project, states);
    for _ in 1..MAX_READINGS {
        // A folder's time is coarse.
        let since = SystemTime::now() - Duration::from_secs(2);
        let entries = read_in_order(need, project, &found.files);
        if !states.iter().any(|state| fs::changed_since(&project.path(&state.folder()), since)) {
            return Listing { entries, unreadable: found.unreadable };
        }
        let again = Found::in_states(project, states);
        if again.files == found.files {
            return Listing { entries, unreadable: again.unreadable };
        }
        found = again;
    }
    Listing { entries: read_in_order(need, project, &found.files), unreadable: found.unreadable }
}

/// Reads the specs that were dropped. Programs know four states, so each is an inbox's spec that is never ready.
pub fn read_dropped(need: Need, project: &Project) -> Listing {
    let mut found = Found::default();
    found.add_folder(project, DROPPED, State::Inbox);
    Listing { entries: read_in_order(need, project, &found.files), unreadable: found.unreadable }
}

/// The specs among these files: by priority, then natural order of file name.
fn read_in_order(need: Need, project: &Project, files: &[MarkdownFile]) -> Vec<Entry> {
    // Names are sorted, not entries, which are large.
    let mut by_name: Vec<(&str, &MarkdownFile)> = files.iter().map(|file| (file_name(&file.path), file)).collect();
    parallel::sort_unstable_by(&mut by_name, |(left_name, left), (right_name, right)| {
        natural(left_name, right_name)
            .then_with(|| (left.state as u8).cmp(&(right.state as u8)))
            .then_with(|| left.path.cmp(&right.path))
    });
    let read = parallel::map_all(&by_name, |(_, file)| read_spec(need, project, file));
    #[expect(clippy::filter_map_identity, reason = "unlike `flatten`, this reuses the list's memory")]
    let mut entries: Vec<Entry> = read.into_iter().filter_map(|entry| entry).collect();
    if !entries.is_sorted_by_key(|entry| entry.spec.priority) {
        entries.sort_by_cached_key(|entry| entry.spec.priority);
    }
    entries
}

/// Reads one file. `None` if it is gone, or is only a note.
fn read_spec(need: Need, project: &Project, file: &MarkdownFile) -> Option<Entry> {
    let entry = Entry::read_for(need, project, ProjectPath::new(&file.path), file.state)?;
    // People keep notes beside their specs: in these places, front matter tells the two apart.
    let may_be_a_note = is_readme(&file.path) || (file.depth > 1 && file.state != State::Archive);
    // A note may well show a spec in a fence.
    let is_readable = entry.spec.first_error().is_none_or(|error| error.code == Code::UnreadSpec);
    if may_be_a_note && !entry.spec.lines.has_front_matter && is_readable {
        return None;
    }
    Some(entry)
}

/// Sorts `2-a` before `10-a`.
fn natural(left: &str, right: &str) -> Ordering {
    // Names often open alike, and that part is quicker to skip than to compare.
    let shared = left
        .bytes()
        .zip(right.bytes())
        .take_while(|(one, other)| one == other && one.is_ascii() && !one.is_ascii_digit())
        .count();
    natord::compare(&left[shared..], &right[shared..]).then_with(|| left.cmp(right))
}
