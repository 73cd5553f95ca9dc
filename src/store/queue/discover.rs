//! Finds the spec files, and reads them on every core.

use std::cmp::Ordering;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::{Entry, State, file_name};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::suggest;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec::Need;

const MAX_FOLDER_DEPTH: usize = 16;
const MAX_READINGS: usize = 5;
/// Below this, starting threads costs more than it saves.
const WORTH_THREADS: usize = 128;

pub fn is_markdown(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

fn is_readme(path: &str) -> bool {
    file_name(path).eq_ignore_ascii_case("readme.md")
}

/// In order, on every core if there are enough to be worth it.
pub fn map_all<'a, T: Sync, U: Send>(items: &'a [T], map: impl Fn(&'a T) -> U + Send + Sync) -> Vec<U> {
    if items.len() < WORTH_THREADS {
        items.iter().map(map).collect()
    } else {
        items.par_iter().with_min_len(16).map(map).collect()
    }
}

/// A markdown file, and how deep it lies below its state's folder.
type Found = (String, State, usize);

fn list(project: &Project, state: State, files: &mut Vec<Found>, unreadable: &mut Vec<Finding>) {
    let (relative, folder) = (state.folder(), project.path(&state.folder()));
    for found in folder.exists().then(|| fs::walk(&folder, MAX_FOLDER_DEPTH)).into_iter().flatten() {
        let file = match found {
            Ok(file) if file.file_type().is_dir() => continue,
            Ok(file) => file,
            Err(cause) => {
                let finding = Finding::error(Code::Unreadable, 1, format!("cannot list the folder: {cause}"));
                unreadable.push(finding.at(&relative).hint("check its permissions"));
                continue;
            }
        };
        let stray =
            |message, hint| Finding::warning(Code::StraySpec, 1, message).at(&project.relative(file.path())).hint(hint);
        match str::from_utf8(&file.path().as_os_str().as_encoded_bytes()[folder.as_os_str().len()..]) {
            _ if file.file_type().is_symlink() => {
                unreadable.push(stray("this is a link, and links are not followed", "put the file itself here"))
            }
            Err(_) => unreadable.push(stray("this file's name is not valid UTF-8", "rename it")),
            Ok(below) if is_markdown(below) => {
                files.push((fs::with_slashes([&relative, below].concat()), state, file.depth()))
            }
            Ok(_) => {}
        }
    }
}

fn list_all(project: &Project, states: &[State]) -> (Vec<Found>, Vec<Finding>) {
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    states.iter().for_each(|&state| list(project, state, &mut files, &mut unreadable));
    (files, unreadable)
}

/// It takes no lock, so a spec that moves meanwhile could be missed or met twice. It then reads again.
pub fn read_all(need: Need, project: &Project, states: &[State]) -> (Vec<Entry>, Vec<Finding>) {
    let (mut files, mut unreadable) = list_all(project, states);
    for _ in 1..MAX_READINGS {
        // A folder's time is coarse.
        let since = SystemTime::now() - Duration::from_secs(2);
        let entries = read_each(need, project, &files);
        if !states.iter().any(|state| fs::changed_since(&project.path(&state.folder()), since)) {
            return (entries, unreadable);
        }
        let earlier = files;
        (files, unreadable) = list_all(project, states);
        if files == earlier {
            return (entries, unreadable);
        }
    }
    (read_each(need, project, &files), unreadable)
}

fn read_each(need: Need, project: &Project, files: &[Found]) -> Vec<Entry> {
    // Names are sorted, not entries, which are large.
    let mut order: Vec<(&str, &Found)> = files.iter().map(|found| (file_name(&found.0), found)).collect();
    let by_name = |left: &(&str, &Found), right: &(&str, &Found)| {
        natural(left.0, right.0).then_with(|| (left.1.1 as u8, &left.1.0).cmp(&(right.1.1 as u8, &right.1.0)))
    };
    if order.len() < WORTH_THREADS {
        order.sort_unstable_by(by_name)
    } else {
        order.par_sort_unstable_by(by_name)
    }
    let read = |&(_, (path, state, depth)): &(&str, &Found)| {
        // People keep notes beside their specs: in these places, front matter tells the two apart.
        let may_be_a_note = is_readme(path) || (*depth > 1 && *state != State::Archive);
        let is_spec = |entry: &Entry| entry.spec.lines.has_front_matter || entry.spec.first_error().is_some();
        Entry::read_for(need, project, ProjectPath::new(path), *state).filter(|entry| !may_be_a_note || is_spec(entry))
    };
    #[expect(clippy::filter_map_identity, reason = "unlike `flatten`, this reuses the list's memory")]
    let mut entries: Vec<Entry> = map_all(&order, read).into_iter().filter_map(|entry| entry).collect();
    if !entries.is_sorted_by_key(|entry| entry.spec.priority) {
        entries.sort_by_cached_key(|entry| entry.spec.priority);
    }
    entries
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

/// Specs that are in no state: directly under `specs/`, or in a misspelt folder.
pub fn strays(project: &Project) -> Vec<Finding> {
    let stray = |name: String| {
        let path = format!("{}/{name}", project::SPECS);
        let (message, state) = if is_markdown(&name) && !is_readme(&name) && !name.starts_with('.') {
            ("this spec is in no state folder, so it is not listed", State::Inbox.name())
        } else {
            let meant = suggest::typo_of(&name, State::ALL.map(State::name)).filter(|meant| *meant != name)?;
            ("this folder is not a state, so its specs are not listed", meant)
        };
        Some(
            Finding::warning(Code::StraySpec, 1, message)
                .at(&path)
                .hint(format!("move it to {}/{state}", project::SPECS)),
        )
    };
    fs::names_in(&project.path(project::SPECS)).into_iter().filter_map(stray).collect()
}
